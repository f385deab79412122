"""What people type: specs and the values of their parameters."""
