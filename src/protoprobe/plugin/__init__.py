"""The pytest plugin. Only this package and the probes know pytest."""

import pkgutil
from typing import TYPE_CHECKING

import pytest

from protoprobe.core.errors import UsageError
from protoprobe.core.terminal import printable
from protoprobe.plugin import collection, features, hooks
from protoprobe.plugin.options import pytest_addoption

if TYPE_CHECKING:
    from protoprobe.probing.prober import Prober

__all__ = ["pytest_addoption"]

pytest_plugins = [f"{features.__name__}.{module.name}" for module in pkgutil.iter_modules(features.__path__)]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hooks)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    # From here on, `provider is None` means that no probe is to run.
    if config.option.probe_replay and config.option.provider is None:
        config.option.provider = []


def pytest_configure(config: pytest.Config) -> None:
    collection.register_markers(config)
    if config.option.provider is None:
        if config.option.probe_baseline:
            raise pytest.UsageError("--probe-baseline needs a --provider to compare with it")
        config.pluginmanager.register(collection.NoProviders())
        return
    # Imported late, so that a project's ordinary test runs do not pay for them.
    from protoprobe.plugin.leader import Leader
    from protoprobe.plugin.outcomes import Outcomes
    from protoprobe.plugin.plan import Plan
    from protoprobe.plugin.runner import Runner
    from protoprobe.plugin.worker import Worker

    try:
        plan = Plan(config)
        source = Worker(config, plan) if hasattr(config, "workerinput") else Leader(config, plan)
    except UsageError as error:
        raise pytest.UsageError(printable(str(error))) from None
    collection.default_to_the_suite(config)
    config.pluginmanager.register(source)
    config.pluginmanager.register(collection.Collector(source.providers))
    config.pluginmanager.register(Outcomes(source))
    config.pluginmanager.register(Runner(source, plan), "protoprobe-runner")


@pytest.fixture
def protoprobe_case() -> None:
    """Parametrised with each provider and variant. Needing this is what makes a test a probe."""


@pytest.fixture
def provider(protoprobe_case: object, request: pytest.FixtureRequest) -> "Prober":
    """The provider under test, in one variant: streamed or whole."""
    runner = request.config.pluginmanager.get_plugin("protoprobe-runner")
    prober: Prober = runner.prober_for(request.node)  # type: ignore[union-attr]
    return prober
