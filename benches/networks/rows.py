"""The models and questions that are timed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    #: A file of the PRISM Benchmark Suite, or a `.km` file in models/, which the peers get in its PRISM form.
    file: str
    constants: str
    question: str
    #: The greatest value of the function whose expectation is asked for, or None if the answer is a mean time.
    scale: float | None
    #: For a `.km` file: the measure that answers the question, or the condition of a mean time.
    measure: str = ""
    #: How many times faster than Storm, and than PRISM, Kronmark is meant to be.
    targets: tuple[int, int] = (10, 3)
    #: PRISM's engine, and the direction of its sweeps, which on most models decides whether it converges at all.
    prism: str = "-hybrid -gaussseidel"
    exact: float | None = None


def in_use(clients: int, resources: int) -> float:
    """The mean number of busy clients in sharing.km, from its product form."""
    weights = [1.0] + [0.0] * resources
    for client in range(clients):
        load = (1 + client / 2) / (2 + client / 4)
        weights = [weight + load * fewer for weight, fewer in zip(weights, [0.0, *weights])]
    return sum(busy * weight for busy, weight in enumerate(weights)) / sum(weights)


WAITING = "S=? [ s1=1 & !(s=1 & a=1) ]"
TWICE = (2, 2)
BACKWARDS = "-hybrid -bgaussseidel"

TABLES = {
    "Long run": [
        Row("kanban-5", "kanban.sm", "t=5", 'R{"throughput"}=? [ S ]', 1, prism=BACKWARDS),
        Row("kanban-6", "kanban.sm", "t=6", 'R{"throughput"}=? [ S ]', 1, prism=BACKWARDS),
        Row("poll-16", "poll16.sm", "", WAITING, 1),
        Row("poll-18", "poll18.sm", "", WAITING, 1),
        Row("tandem-1023", "tandem.sm", "c=1023", 'R{"customers"}=? [ S ]', 2046, prism="-sparse -bgaussseidel"),
        Row("cluster-256", "cluster.sm", "N=256", 'S=? [ "premium" ]', 1),
        Row("fms-7", "fms.sm", "n=7", 'R{"productivity"}=? [ S ]', 8400, prism=BACKWARDS),
        Row("sharing-20", "sharing.km", "N=20,P=10", 'R{"in_use"}=? [ S ]', 10, "in_use", exact=in_use(20, 10)),
        Row("philosophers-16", "philosophers.km", "N=16", 'R{"eating"}=? [ S ]', 8, "eating"),
    ],
    "Transient": [
        Row("kanban-5-at-10", "kanban.sm", "t=5", 'R{"tokens_cell1"}=? [ I=10 ]', 5),
        Row("poll-16-at-1", "poll16.sm", "", 'R{"waiting"}=? [ I=1 ]', 1),
        Row("tandem-1023-at-0.2", "tandem.sm", "c=1023", 'R{"customers"}=? [ I=0.2 ]', 2046),
        Row("cluster-256-at-10", "cluster.sm", "N=256", 'R{"percent_op"}=? [ I=10 ]', 100),
        Row("fms-7-until-1", "fms.sm", "n=7", 'R{"productivity"}=? [ C<=1 ]', 8400),
    ],
    "Other shapes": [
        Row(
            "depots-1000", "depots.km", "ROOM=1000", 'R{"stock"}=? [ S ]', 2000, "stock", TWICE, "-sparse -bgaussseidel"
        ),
        Row("rumour-20", "rumour.km", "N=20", 'R{"aware"}=? [ S ]', 20, "aware", TWICE),
        Row("pallets-20", "pallets.km", "STATIONS=8,PALLETS=20", 'R{"first"}=? [ S ]', 20, "first", TWICE, BACKWARDS),
        Row("kits-7", "kits.km", "BINS=7,ROOM=5", 'R{"parts"}=? [ S ]', 35, "parts", TWICE),
        Row("fleet-13", "fleet.km", "N=13,SPARES=5", 'R{"in_service"}=? [ F "lost" ]', None, "lost", TWICE, BACKWARDS),
    ],
}
