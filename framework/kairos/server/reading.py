"""Reads flags from the command line and the environment."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kairos.model.errors import Invalid
from kairos.model.text.wording import suggestion

from .flags import FLAGS, IGNORED, NEEDS, REFUSED
from .kinds import SWITCH

_NEGATED = {flag.negation: flag.name for flag in FLAGS.values() if flag.negation}
_SWITCHES = {*_NEGATED, *(flag.name for flag in FLAGS.values() if flag.kind is SWITCH)}
_KNOWN = {*FLAGS, *_NEGATED, *IGNORED, *REFUSED}
_MESOSPHERE = {
    "MESOSPHERE_HTTP_CREDENTIALS": "http_credentials",
    "MESOSPHERE_KEYSTORE_PATH": "ssl_keystore_path",
    "MESOSPHERE_KEYSTORE_PASS": "ssl_keystore_password",
}
# A task inherits these from the scheduler that launched it, and clients read the rest.
_NOT_FLAGS = re.compile(r"CHRONOS_(JOB|RESOURCE)_.*|KAIROS_(INSTANCE|URL|CREDENTIALS|CA_FILE)")
# A variable that a template left empty must not switch protection off, or move the jobs.
_NEVER_BLANK = (
    *("http_credentials", "ssl_cert_file", "zk_auth", "zk_hosts", "state_dir"),
    *("master", "mesos_ca_file", "mesos_authentication_secret_file"),
)


class _Setting(NamedTuple):
    name: str
    text: str
    origin: str  # As the operator wrote it, for messages.


class Flags:
    """Each flag's value is an attribute. Raises `Invalid`."""

    def __init__(
        self, arguments: Sequence[str], environment: Mapping[str, str], only: Collection[str] = ()
    ) -> None:
        """With `only`, other flags are understood but their values are not looked at."""
        self.given: dict[str, Any] = {}
        self.warnings: list[str] = []
        latest: dict[str, _Setting] = {}
        for setting in (*self._variables(environment), *_arguments(arguments)):
            latest[_NEGATED.get(setting.name, setting.name)] = setting
        for name, setting in latest.items():
            if not only or name in only:
                self._take(name, setting)
        for name, value in self.given.items():
            missing = [f"--{other}" for other in NEEDS.get(name, ()) if not self.given.get(other)]
            if missing and value is not False and value != "":
                raise Invalid(f"needs {' and '.join(missing)} as well", latest[name].origin)

    def __getattr__(self, name: str) -> Any:
        return self.given.get(name, FLAGS[name].default)

    def _take(self, name: str, setting: _Setting) -> None:
        if name in REFUSED:
            raise Invalid(REFUSED[name], setting.origin)
        if name in IGNORED:
            self.warnings.append(f"{setting.origin} is ignored: {IGNORED[name]}")
            return
        try:
            value = FLAGS[name].kind.read(setting.text)
        except Invalid as error:
            raise Invalid(str(error), setting.origin) from None
        self.given[name] = not value if setting.name in _NEGATED else value

    def _variables(self, environment: Mapping[str, str]) -> Iterator[_Setting]:
        """Those that count for least come first."""
        for prefix in ("MESOSPHERE_", "CHRONOS_", "KAIROS_"):
            for variable in sorted(name for name in environment if name.startswith(prefix)):
                text = environment[variable]
                name = variable.removeprefix(prefix).lower()
                if prefix == "MESOSPHERE_" and not (name := _MESOSPHERE.get(variable, "")):
                    continue
                if name not in _KNOWN:
                    if not _NOT_FLAGS.fullmatch(variable):
                        hint = suggestion(name, _KNOWN).replace("mean ", "mean --")
                        self.warnings.append(f"{variable} is ignored: it names no flag{hint}")
                elif text.strip() or name in _NEVER_BLANK:
                    yield _Setting(name, text, variable)
                elif prefix == "CHRONOS_" and name in _SWITCHES:
                    yield _Setting(name, "true", variable)


def _arguments(arguments: Sequence[str]) -> Iterator[_Setting]:
    rest, where = deque(arguments), "before the first flag"
    while rest:
        word = rest.popleft()
        if re.fullmatch(r"-[a-zA-Z]", word):
            raise Invalid("one-letter flags differ between Chronos versions; use the name", word)
        if not (found := re.fullmatch(r"(--[\w-]+)(?:=(.*))?", word, re.DOTALL)):
            # It is not shown, because it may be the second half of a password.
            raise Invalid(
                f"There is a stray word {where}. Write --NAME VALUE, and quote a value with spaces"
            )
        origin, text = found.groups()
        name = origin[2:].replace("-", "_")
        if name not in _KNOWN:
            hint = suggestion(name, _KNOWN).replace("mean ", "mean --")
            raise Invalid(f"no such flag{hint or '; see kairos serve --help'}", origin)
        if text is None and rest and not rest[0].startswith("--"):
            text = rest.popleft()
        if text is None and name not in _SWITCHES:
            raise Invalid("needs a value", origin)
        yield _Setting(name, "true" if text is None else text, origin)
        where = f"after {origin}"
