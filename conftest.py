pytest_plugins = ["protoprobe"]
