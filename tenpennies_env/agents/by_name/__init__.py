"""From a name, a class or an object to an agent that is ready to be seated."""
