name: readylint

# Apart from CI, so that adding or removing the allow label reruns only this check.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: readylint-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  readylint:
    name: readylint
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: .ci/toolchain
      # The workspace holds only this repository, and `./` lets actionlint check action.yml.
      - uses: ./ # zizmor: ignore[self-repository]
