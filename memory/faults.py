class Fault(Exception):
    """A failure whose message is one sentence for a person: the cause, and the fix where there is one."""


class StorageFault(Fault):
    """The database cannot be read or written right now. What was committed is safe."""
