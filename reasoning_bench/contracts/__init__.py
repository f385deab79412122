"""What plugins are written against: tasks, problems, answers, architectures and batches."""
