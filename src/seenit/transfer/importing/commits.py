"""A git repository's history, as the fixes that its commits claim."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from seenit.api.transfer import CommitFix
from seenit.errors import InputError
from seenit.memories.filters import tag
from seenit.support.git import Commit, Git, commit_link, web_address
from seenit.support.trailers import fixed_problems
from seenit.transfer.importing.claims import fixed_errors, own_words
from seenit.transfer.importing.notes import shortened, summary_of

_SECONDS = 600
_LONGEST_MESSAGE = 100_000
_MOST_ISSUES = 20
_REVERTS = re.compile(r"(?i)\breverts? (?:commit )?([0-9a-f]{7,64})\b")
_REVERT_SUBJECT = re.compile(r"(?i)(?:\S+: )?revert\b:? *\"?(.*?)\"?(?: \(#\d+\))?$")
_ISSUE = r"https?://\S+?/issues/\d+|(?:[\w.-]+/[\w.-]+)?#\d+|(?-i:[A-Z][A-Z0-9]+-\d+)"
_CLOSES = re.compile(
    rf"(?i)(?<!not )(?<!n't )(?<!partially )(?<!partly )\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    rf"((?:(?:{_ISSUE})\b(?![-.]\d)(?:, ?| and )?)+)"
)


def read_history(repository: Path) -> list[CommitFix]:
    """Oldest first, from the commit that is checked out."""
    git = Git(repository.expanduser(), _SECONDS)
    if not git.folder.is_dir() or git.answer("rev-parse", "--git-dir") is None:
        raise InputError(f"Cannot import {repository}: it is not a git repository that you can read.")
    if not git.resolve("HEAD"):
        return []
    # A partial clone may lack the trees that name a commit's files.
    is_partial = bool(git.answer("config", "--get-regexp", r"^remote\..*\.promisor$"))
    commits, remote = git.commits("HEAD", files=not is_partial), git.remote()
    reverted, undoing = _reverts(commits)
    fixes = (_fix_of(commit, remote, commit.sha in reverted, undoing.get(commit.sha, ())) for commit in commits[::-1])
    return [fix for fix in fixes if fix.errors or fix.issues or fix.problem_ids]


def _reverts(commits: Sequence[Commit]) -> tuple[set[str], dict[str, list[Commit]]]:
    """The commits that stand reverted, and what each revert undoes. A revert that was itself reverted does nothing."""
    reverted: set[str] = set()
    undoing: dict[str, list[Commit]] = {}
    for at, commit in enumerate(commits):
        hashes, title = tuple(_REVERTS.findall(commit.body)), _REVERT_SUBJECT.match(commit.subject)
        if not hashes and not title:
            continue
        older = commits[at + 1 :]
        # After a rebase the hash is gone, and only the subject tells.
        undone = [one for one in older if one.sha.startswith(hashes)]
        undoing[commit.sha] = undone or [one for one in older if title and one.subject == title[1]][:1]
        if commit.sha not in reverted:
            reverted |= {one.sha for one in undoing[commit.sha]}
    return reverted, undoing


def _fix_of(commit: Commit, remote: str | None, is_reverted: bool, undone: Sequence[Commit]) -> CommitFix:
    body = shortened(commit.body, _LONGEST_MESSAGE)
    is_revert = bool(undone or _REVERT_SUBJECT.match(commit.subject))
    # A revert may repeat the message of what it undoes, and claims none of that.
    repeated = {line.strip() for one in undone for line in one.body.split("\n") if line.strip()}
    own = "\n".join(line for line in body.split("\n") if line.strip(" >") not in repeated)
    errors = [one.text for one in fixed_errors(commit.subject, own, commit.files, is_revert=is_revert)]
    message = own if is_revert else f"{commit.subject}\n{own}"
    issues, problem_ids = list(_closed_issues(message, web_address(remote))), list(fixed_problems(own))
    return CommitFix(
        origin=tag("commit", commit.authored_at.isoformat(), commit.author, commit.subject),
        sha=commit.sha,
        text=summary_of(commit.subject, own_words(body)) if errors or issues or problem_ids else "",
        committed_at=commit.committed_at,
        link=commit_link(remote, commit.sha),
        errors=errors,
        issues=list(dict.fromkeys(issues))[:_MOST_ISSUES],
        problem_ids=problem_ids[:_MOST_ISSUES],
        is_reverted=is_reverted,
    )


def _closed_issues(message: str, address: str | None) -> Iterator[str]:
    for listed in _CLOSES.findall(message):
        for issue in re.findall(_ISSUE, listed):
            repository, is_numbered, number = issue.partition("#")
            if is_numbered and address:
                host = "/".join(address.split("/")[:3])
                yield f"{f'{host}/{repository}' if repository else address}/issues/{number}"
            elif not (is_numbered and repository):
                yield issue
