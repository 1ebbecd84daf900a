repos:
  # Local, so that a commit is judged by the code in this work tree.
  - repo: local
    hooks:
      - id: readylint
        name: readylint
        entry: cargo run --quiet -- --staged --base HEAD --check --quiet
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit]
