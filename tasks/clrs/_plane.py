"""The one predicate of the geometric tasks."""

Point = list[float]


def turn(a: Point, b: Point, c: Point) -> float:
    """Positive if the way from a through b to c turns left, and negative if it turns right."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
