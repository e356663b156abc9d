"""The controller, its reports and its handles: the public interface to a world."""
