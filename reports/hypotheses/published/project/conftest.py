pytest_plugins = ["cotbench.plugin"]
