"""Each command as a user types it, and as the same call from Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.growth import inputs
from benchmarks.growth.inputs import Input, Writer


@dataclass(frozen=True)
class Case:
    """One row of the table. Its largest size is ten times the one before.

    Attributes:
        name: The command, and after a comma what sets this row apart.
        arguments: What follows the command. Here and in `call`, {size} is the size.
        call: Run after importing `module`, from ilpmine.api, as `api`.
        needs: What writes the input, in order.
        serves: Whether the command is timed until it serves its page.
    """

    name: str
    arguments: str
    module: str
    call: str
    source: Input
    sizes: Sequence[int]
    needs: Sequence[Writer] = ()
    serves: bool = False

    @property
    def command(self) -> str:
        """The words after `ilpmine` that name the command."""
        return self.name.partition(",")[0]


_COHORTS = (4, 40, 400)
_KITCHEN = (inputs.KITCHEN, _COHORTS, [inputs.kitchen])
_SMALLER = (3, 20, 200)
_NEWCOMERS = (inputs.WORKSHOP, _SMALLER, [inputs.workshop, inputs.pilot])
_RESULT = (inputs.WORKSHOP, _SMALLER, [inputs.workshop, inputs.result])
_TRAINS = (inputs.TRAIN_YARD, (50, 500, 5000), [inputs.trains])
_WRIST = (inputs.WRIST, (2, 20, 200), [inputs.wrist])
_DAYS = (1, 3, 30)
_ROOMS = (inputs.ROOMS, _DAYS, [inputs.rooms])
_MINUTES = (4, 12, 120)
_WALKS = (inputs.WALKS, _MINUTES, [inputs.walks])
_SHOWN = "import rich; rich.print(api.load_result('result').view({}))"

# fmt: off
STUDIES = [
    Case("demo", "--out out", "mining", "api.demo('out')", Input("the example", "people"), [13]),
    Case("simulate", "out --participants {size} --hands 2 --dimensions 3 --rate 45", "simulation",
         "api.simulate_study('out', {size}, hands=2, dimensions=3, rate_hz=45)",
         Input("kitchen", "people"), _COHORTS),
    Case("init", "kitchen --print", "study", "api.draft_study('kitchen')", *_KITCHEN),
    Case("check", "kitchen", "study", "api.check('kitchen')", *_KITCHEN),
    Case("check, Unity and ELAN", "unity", "study", "api.check('unity')",
         inputs.KITCHEN, _SMALLER, [inputs.unity]),
    Case("mine", "kitchen --out out", "mining", "api.mine('kitchen', 'out')",
         inputs.KITCHEN, (13, 130, 1300), [inputs.kitchen]),
    Case("mine, with objects", "workshop --out out", "mining", "api.mine('workshop', 'out')",
         inputs.WORKSHOP, (3, 10, 100), [inputs.workshop]),
    Case("show", "result --rule 1", "saved", _SHOWN.format("rule=1"), *_RESULT),
    Case("export", "result --out out", "saved", "api.load_result('result').export('out')",
         *_RESULT),
    Case("apply", "pilot workshop --out out", "mining", "api.apply('pilot', 'workshop', 'out')",
         *_NEWCOMERS),
    Case("review", "result --rater ann --out out.csv --json", "review",
         "api.review('result', 'out.csv', rater='ann')", *_RESULT, serves=True),
    Case("confirm", "pilot/rules.json workshop --out out", "confirming",
         "api.confirm('pilot/rules.json', 'workshop', 'out')", *_NEWCOMERS),
    Case("compare", "headset --outcome group --adjust age --out out", "comparison",
         "api.compare('headset', 'out', outcome='group', adjust='age')",
         inputs.HEADSET, (12, 20, 200), [inputs.headset]),
    Case("plan", "pilot --participants {size}", "planning", "api.plan('pilot', [{size}])",
         Input("workshop pilot", "people planned"), (4, 6, 60), [inputs.pilot]),
]
MODULES = [
    Case("learn", "trains", "learning", "api.learn_theory('trains')", *_TRAINS),
    Case("learn, ten folds", "trains --folds 10", "learning",
         "api.learn_theory('trains', folds=10)", *_TRAINS),
    Case("changes", "wrist/signal.csv", "changes", "api.find_changes('wrist/signal.csv')", *_WRIST),
    Case("attention mark", "rooms --json", "attention", "api.mark('rooms')", *_ROOMS, serves=True),
    Case("attention train", "rooms --window 45min --out out", "attention",
         "api.train('rooms', '45min', out='out')", *_ROOMS),
    Case("attention evaluate", "rooms --window 45min --folds 2", "attention",
         "api.evaluate('rooms', '45min', folds=2)", *_ROOMS),
    Case("attention suggest", "viewer/model viewer/new.csv", "attention",
         "api.suggest('viewer/model', 'viewer/new.csv')", inputs.ROOMS, _DAYS, [inputs.viewer]),
    Case("attention explain", "rooms --window 45min", "attention", "api.explain('rooms', '45min')",
         *_ROOMS),
    Case("situations features", "film/film.mp4 --out out.csv", "situations",
         "api.write_features('film/film.mp4', 'out.csv')", inputs.FILM, (2, 20, 200),
         [inputs.film]),
    Case("situations train", "walks --out out.json", "situations",
         "api.train('walks', out='out.json')", *_WALKS),
    Case("situations label", "wearer/model.json walks", "situations",
         "api.label('wearer/model.json', 'walks')",
         inputs.WALKS, _MINUTES, [inputs.walks, inputs.wearer]),
    Case("situations cluster", "walks --labels walks/few_labels.csv", "situations",
         "api.cluster('walks', labels='walks/few_labels.csv')", *_WALKS),
    Case("situations evaluate", "walks", "situations", "api.evaluate('walks')", *_WALKS),
    Case("situations forecast", "routine/log.csv", "situations", "api.forecast('routine/log.csv')",
         inputs.ROUTINE, (10, 40, 400), [inputs.routine]),
    Case("situations journal", "walks --out out.html", "situations",
         "api.journal('walks', out='out.html')", *_WALKS),
]
# fmt: on
CASES = STUDIES + MODULES
