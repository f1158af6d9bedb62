"""The image is not built in the tests, so these read what its last stage says."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAST_STAGE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]


def test_the_image_has_git_and_trusts_the_folder_that_compose_mounts_a_checkout_on():
    assert re.search(r"^RUN .*apt-get install [^&]* git\b", LAST_STAGE, re.M)
    mounted = re.search(r"SEENIT_CHECKOUT: (\S+)", (ROOT / "compose.yaml").read_text())[1]
    assert re.findall(r"^RUN .*git config --system --add safe\.directory (\S+)", LAST_STAGE, re.M) == [mounted]


def test_the_user_is_the_number_that_owns_the_first_releases_volumes():
    assert re.findall(r"^USER (.*)", LAST_STAGE, re.M) == ["999:999"]
    assert re.search(r"useradd .*--uid 999 --gid 999 .*--home-dir /data ", LAST_STAGE)
