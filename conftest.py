# Elsewhere, `pytest_plugins = ["protoprobe"]` is enough. pytest refuses that line here when it
# comes upon this file from another folder, as `protoprobe run` does under an editable install.
def pytest_addoption(pluginmanager):
    pluginmanager.import_plugin("protoprobe")
