"""What happens to alerts and failures that arrive by themselves, and who is told of them."""

from __future__ import annotations

from datetime import time
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr

    from seenit.settings.kinds import Routes


class NoticeSettings:
    slack_webhook_url: SecretStr | None = None
    notice_routes: Routes = {}  # noqa: RUF012
    notice_hold_seconds: Annotated[float, Field(ge=0, le=3_600)] = 30
    digest_time: time | None = None
    digest_timezone: ZoneInfo = ZoneInfo("UTC")

    @property
    def sends_notices(self) -> bool:
        return bool(self.slack_webhook_url or self.notice_routes)


class IntakeSettings:
    investigate_alerts: bool = False
    alert_plans_need_approval: bool = False
    alert_investigations_per_hour: NonNegativeInt = 20
    investigate_intake: bool = False
    intake_events_per_minute: PositiveInt = 12_000
    intake_problems_per_minute: NonNegativeInt = 60
    intake_problems_per_sender: NonNegativeInt = 10_000
