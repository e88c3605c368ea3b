"""What can be wrong with a plug-in. The command line imports this without the engine."""


class PluginError(Exception):
    """An installed plug-in cannot be used, so nothing starts."""


class MissingPluginError(Exception):
    """A stored job needs a plug-in that this process does not have."""
