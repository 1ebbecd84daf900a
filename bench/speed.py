#!/usr/bin/env python3
"""Measures readylint against `git grep` and a peer, and its growth. docs/performance.md has the method."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from generate import many_apps, many_files

EXTENSIONS = ["ts", "tsx", "js", "jsx", "mjs", "cjs", "vue", "py", "go", "rs", "rb", "java", "kt", "cs", "php", "ex"]
SOURCES = [f"*.{it}" for it in EXTENSIONS]
# The peer takes up to some seconds.
PEER_ROUNDS = 1
# In scans.
HOOK_GOAL = 1.3


@dataclass
class Run:
    command: Sequence[str]
    variables: Mapping[str, str] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    megabytes: float = 0

    def once(self, folder: Path) -> None:
        environment = {**os.environ, **self.variables}
        start = time.perf_counter()
        child = subprocess.Popen(
            self.command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        self.seconds.append(time.perf_counter() - start)
        child.returncode = os.waitstatus_to_exitcode(status)
        # 1 is a failed gate, or no match.
        if child.returncode not in (0, 1):
            raise SystemExit(f"{shlex.join(self.command)} exited with {child.returncode} in {folder}")
        self.megabytes = max(self.megabytes, usage.ru_maxrss * 1024 / 1e6)

    @property
    def milliseconds(self) -> float:
        """The first run only warms the cache."""
        return statistics.median(self.seconds[1:]) * 1000


def take_turns(runs: Sequence[tuple[Run, Path]], rounds: int) -> None:
    """One after another in each round, so that a slow moment of the machine hits all alike."""
    for _ in range(rounds + 1):
        for run, folder in runs:
            run.once(folder)


def git(folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
    environment = {**os.environ, **(variables or {})}
    return subprocess.check_output(["git", *arguments], cwd=folder, input=given, env=environment)


def five_sources(folder: Path) -> list[str]:
    sources = git(folder, "ls-files", "-z", *SOURCES, ":!*.config.*").decode().split("\0")[:-1]
    return [sources[len(sources) * sixth // 6] for sixth in range(1, 6)]


def staged_change(folder: Path, index: Path, is_wide: bool) -> dict[str, str]:
    """An index of its own that edits five sources. A wide one also edits the README and manifest, and adds a file."""
    variables = {"GIT_INDEX_FILE": str(index)}
    git(folder, "read-tree", "HEAD", variables=variables)
    listed = git(folder, "ls-files", "README.md", "package.json", "Cargo.toml", variables=variables)
    edits = [(path, path) for path in five_sources(folder)]
    if is_wide:
        source = edits[0][0]
        edits += [(path, path) for path in listed.decode().splitlines()]
        edits.append((str(Path(source).with_stem("added")), source))
    for path, origin in edits:
        text = git(folder, "cat-file", "blob", f"HEAD:{origin}") + b"\n"
        blob = git(folder, "hash-object", "-w", "--stdin", given=text).decode().strip()
        mode = git(folder, "ls-tree", "HEAD", origin).decode().split()[0]
        git(folder, "update-index", "--add", "--cacheinfo", f"{mode},{blob},{path}", variables=variables)
    return variables


def copy_of(clone: Path, scratch: Path) -> Path:
    """It borrows the clone's objects, and takes the new blobs and refs. It replaces the copy before it."""
    folder = scratch / "clone"
    shutil.rmtree(folder, ignore_errors=True)
    git(scratch, "clone", "--quiet", "--shared", "--no-checkout", str(clone.resolve()), str(folder))
    return folder


def with_work_tree(clone: Path, scratch: Path) -> Path:
    """The hook, `check` and the peer need files on disk."""
    folder = copy_of(clone, scratch)
    git(folder, "read-tree", "HEAD")
    # A clone may lack its largest files, which then stay out of the work tree.
    subprocess.run(["git", "checkout-index", "--all", "--index"], cwd=folder, stderr=subprocess.DEVNULL, check=False)
    git(folder, "update-index", "--skip-worktree", "-z", "--stdin", given=git(folder, "ls-files", "--deleted", "-z"))
    for path in five_sources(folder):
        with (folder / path).open("a") as file:
            file.write("\n")
    # Git reads a file again while it is no older than the index.
    time.sleep(1)
    git(folder, "status", "--short")
    return folder


def speed(binary: str, clones: Sequence[Path], peer: str | None, rounds: int, scratch: Path) -> None:
    titles = ["Scan ÷ `git grep`", "Hook ÷ scan", "Wide hook ÷ scan", "`check` ÷ scan", "Fix ÷ scan"]
    titles += ["Peer ÷ scan"] if peer else []
    print(f"| Repository | `git grep` | Scan | {' | '.join(titles)} | Peak memory |")
    print("| --- " * (len(titles) + 4) + "|")
    rows: list[list[float]] = []
    for clone in clones:
        folder = with_work_tree(clone, scratch)
        grep, scan = Run(["git", "grep", "-c", "env", "HEAD", "--", *SOURCES]), Run([binary])
        hook, wide = (
            Run([binary, "--staged", "--base", "HEAD"], staged_change(folder, scratch / f"index-{it}", it))
            for it in (False, True)
        )
        check, fix = Run([binary, "check"]), Run([binary, "--fix", "--dry-run"])
        peers = [Run(shlex.split(peer))] if peer else []
        take_turns([(run, folder) for run in [grep, scan, hook, wide, check, fix]], rounds)
        take_turns([(run, folder) for run in peers], PEER_ROUNDS)
        ratios = [scan.milliseconds / grep.milliseconds]
        ratios += [run.milliseconds / scan.milliseconds for run in [hook, wide, check, fix, *peers]]
        rows.append(ratios)
        megabytes = max(run.megabytes for run in [scan, hook, wide, check, fix])
        print(
            f"| {name_of(clone)} | {grep.milliseconds:.0f} ms | {scan.milliseconds:.0f} ms"
            f" | {' | '.join(f'{it:.1f}' for it in ratios)} | {megabytes:.0f} MB |",
            flush=True,
        )
    columns = list(zip(*rows, strict=True))
    print(f"| **Median** | | | {' | '.join(f'{statistics.median(it):.1f}' for it in columns)} | |")
    print(f"| **Highest** | | | {' | '.join(f'{max(it):.1f}' for it in columns)} | |")


def real_commits(binary: str, clones: Sequence[Path], count: int, rounds: int, scratch: Path) -> None:
    """Stages each of the last commits on its parent, as it stood when its author's hook ran."""
    ratios: list[float] = []
    for clone in clones:
        folder = copy_of(clone, scratch)
        listed = git(folder, "rev-list", "--min-parents=1", "--max-parents=1", f"--max-count={count}", "HEAD")
        for commit in listed.decode().split():
            git(folder, "update-ref", "--no-deref", "HEAD", f"{commit}^")
            git(folder, "read-tree", commit)
            scan, hook = Run([binary]), Run([binary, "--staged", "--base", "HEAD"])
            take_turns([(scan, folder), (hook, folder)], rounds)
            ratios.append(hook.milliseconds / scan.milliseconds)
    if not ratios:
        raise SystemExit("the clones have no commit with a parent")
    print(
        f"Hook ÷ scan on {len(ratios)} commits: median {statistics.median(ratios):.1f}, highest {max(ratios):.1f};"
        f" {sum(it <= HOOK_GOAL for it in ratios)} at most {HOOK_GOAL}"
    )


def name_of(clone: Path) -> str:
    return clone.absolute().name.removesuffix(".git")


def growth(binary: str, rounds: int, scratch: Path) -> None:
    print("| Tree | Command | Time | Ratio | Peak memory |")
    print("| --- " * 5 + "|")
    for_apps = ["scan", "--rev weakened --base main", "--fix --dry-run", "--format html", "ars scan --source ."]
    for noun, make, size, commands in [("apps", many_apps, 100, for_apps), ("files", many_files, 20_000, ["scan"])]:
        # A child's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            folders = [pool.submit(make, scratch / f"{count}-{noun}", count).result() for count in (size, size * 10)]
        for command in commands:
            small, large = Run([binary, *command.split()]), Run([binary, *command.split()])
            take_turns([(small, folders[0]), (large, folders[1])], rounds)
            print(
                f"| {size:,} → {size * 10:,} {noun} | `{command}` | {small.milliseconds:.0f} → {large.milliseconds:.0f} ms"
                f" | {large.milliseconds / small.milliseconds:.1f} | {small.megabytes:.0f} → {large.megabytes:.0f} MB |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=Path, help="bare or not; they are only read")
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "target/release/readylint")
    parser.add_argument("--peer", help="a command to run in each clone")
    parser.add_argument("--growth", action="store_true", help="also scan generated trees of two sizes")
    parser.add_argument("--commits", type=int, metavar="N", help="time only the hook, on each clone's last N commits")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    if not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist; run `cargo build --release`")
    if not (arguments.clones or arguments.growth) or arguments.rounds < 1:
        parser.error("give a clone or --growth, and at least one round")
    if arguments.commits is not None and arguments.commits < 1:
        parser.error("--commits needs at least one")
    binary = str(arguments.binary.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.clones and arguments.commits:
            real_commits(binary, arguments.clones, arguments.commits, arguments.rounds, Path(scratch))
        elif arguments.clones:
            speed(binary, arguments.clones, arguments.peer, arguments.rounds, Path(scratch))
        if arguments.growth:
            growth(binary, arguments.rounds, Path(scratch))


if __name__ == "__main__":
    main()
