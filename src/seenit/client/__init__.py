"""`Seenit`'s calls, over HTTP. Text is redacted, and files and source are read, on this side."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Unpack

from seenit.api.everyday import Api
from seenit.api.investigations import Options
from seenit.api.operation import operation_of
from seenit.api.results import Diagnosis, Report, combined
from seenit.client.parts import RemoteParts
from seenit.client.source import source_for, traced_failures
from seenit.client.transport import Transport
from seenit.errors import ForbiddenError, InputError, UnavailableError
from seenit.failures.lines import Text
from seenit.failures.model import Failure
from seenit.failures.reading import Sighting, Tally, main_failure
from seenit.failures.storms import Rest
from seenit.failures.times import read_time
from seenit.intake.junit import read_log_or_report
from seenit.investigation.model import Investigation
from seenit.problems.model import Place, Verdict
from seenit.settings import Settings
from seenit.support.clock import utc_now

# So that a request stays well under the server's limit on its body.
_MOST_MARKS = 50_000


class Client(RemoteParts):
    """Who is asking comes from the token. The calls that are not written out here are sent just as they are made."""

    def __init__(self, url: str | None = None, token: str | None = None, *, settings: Settings | None = None) -> None:
        given = {name: value for name, value in (("url", url), ("token", token)) if value}
        if given or not settings:
            from seenit.settings import checked

            settings = checked.Settings(**dict(settings or ()) | given)
        self.settings = settings
        self.clock = utc_now
        self._transport = Transport(self.settings)

    def close(self) -> None:
        self._transport.close()

    def diagnose(
        self,
        log: Text | Tally,
        *,
        service: str | None = None,
        env: str | None = None,
        release: str | None = None,
        investigate: bool = True,
        enrich: bool = False,
        fresh: bool = False,
        user: str | None = None,
        **options: Unpack[Options],
    ) -> Report:
        arguments = operation_of(Api.diagnose).bind(
            None, investigate=investigate, enrich=enrich, fresh=fresh, user=user, **options
        )
        tally, place = read_log_or_report(log), self._place(service, env, release)
        traced = traced_failures(self.settings, tally.sightings()) if investigate else []
        if traced and (fresh or not all(self._has_fix(one, place) for one in traced)):
            arguments["attached"] = [*options.get("attached", ()), *source_for(self.settings, traced, place)]
        report = self._send_failures(tally.sightings(), arguments | asdict(place))
        finished = (
            replace(one, investigation=one.investigation and self._wait(one.investigation, options))
            for one in report.diagnoses
        )
        return replace(report, diagnoses=tuple(finished), left_out=tally.left_out)

    def investigate(
        self,
        question: str,
        *,
        service: str | None = None,
        env: str | None = None,
        release: str | None = None,
        outside: bool = False,
        user: str | None = None,
        **options: Unpack[Options],
    ) -> Investigation:
        place = self._place(service, env, release)
        options["attached"] = [
            *options.get("attached", ()),
            *source_for(self.settings, traced_failures(self.settings, [main_failure(question)]), place),
        ]
        started = super().investigate(question, **asdict(place), outside=outside, user=user, **options)
        return started if outside else self._wait(started, options)

    def export(self, *, private_to: str | None = None) -> Iterator[str]:
        line = ""
        for line in self._transport.lines(operation_of(Api.export), {"private_to": private_to}):
            yield line
        if not line.startswith('{"rows": '):
            raise UnavailableError("The server's export broke off before its end.")

    def forget_user(self, user: str) -> None:
        if user == self.users.me():
            self._transport.forget_holder()
        else:
            super().forget_user(user)

    def _diagnose_found(self, sightings: Sequence[Sighting], place: Place) -> Sequence[Diagnosis]:
        return self._send_failures(sightings, {"investigate": False, **asdict(place)}).diagnoses

    def _has_fix(self, failure: Failure, place: Place) -> bool:
        """Then it will not be investigated. Asking is far quicker than reading its source from git."""
        with suppress(ForbiddenError, InputError):  # A CI job's token may only diagnose.
            found = self.recognize(failure.text, service=place.service, env=place.env)
            return found.verdict is Verdict.KNOWN and found.matches[0].fix is not None
        return False

    def _send_failures(self, sightings: Sequence[Sighting], arguments: dict[str, Any]) -> Report:
        """Only the failures leave this machine, not the log around them."""
        now, zone = utc_now(), self.settings.log_timezone
        # The server may be in another zone, so times are read here.
        marks = [
            (
                one.failure.text,
                one.digests[at] if isinstance(one, Rest) else None,
                stamp and read_time(stamp, now, zone),
                checksum,
            )
            for one in sightings
            for at, (stamp, checksum) in enumerate(one.marks)
        ]
        reports = []
        for start in range(0, len(marks), _MOST_MARKS):
            failures: dict[tuple[str, bool], dict[str, Any]] = {}
            for text, digest, *mark in marks[start : start + _MOST_MARKS]:
                failure = failures.setdefault((text, bool(digest)), {"text": text, "marks": []})
                failure["marks"].append(mark)
                if digest:
                    failure.setdefault("digests", []).append(digest)
            found = {"failures": list(failures.values())}
            later = {"investigate": False} if start else {}
            reports.append(self._transport.call(operation_of(Api.diagnose), arguments | found | later))
        return combined(reports)

    def _wait(self, investigation: Investigation, options: Options) -> Investigation:
        if options.get("background"):
            return investigation
        ask = approve if callable(approve := options.get("approve")) else None
        return self.investigations.wait(investigation, ask=ask, on_step=options.get("on_step"))
