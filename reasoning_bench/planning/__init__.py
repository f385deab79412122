"""From a request to the cells that it asks for, and the identity of each."""
