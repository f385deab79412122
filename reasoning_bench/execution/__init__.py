"""Running planned cells: the runner, its workers on this machine or on Ray, and estimates."""
