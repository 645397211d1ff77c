"""Worked questions in the manner of three datasets that publish no rationales."""

from datetime import date, timedelta
from random import Random

from cotbench.core.item import Item
from cotbench.tasks.task import make_item

_SPORTS = {
    "tennis": ("Roger Federer, Steffi Graf, Rafael Nadal, Naomi Osaka", "served an ace, won the tiebreak, hit a drop shot"),
    "golf": ("Tiger Woods, Annika Sorenstam, Rory McIlroy, Jack Nicklaus", "sank a birdie putt, chipped out of the bunker, teed off"),
    "soccer": ("Diego Maradona, Mia Hamm, Zinedine Zidane, Johan Cruyff", "took a corner kick, scored with a header, took a throw-in"),
    "basketball": ("Michael Jordan, Larry Bird, Diana Taurasi, Tim Duncan", "made a slam dunk, sank a free throw, hit a three-pointer"),
    "baseball": ("Babe Ruth, Derek Jeter, Hank Aaron, Ichiro Suzuki", "hit a home run, stole second base, laid down a bunt"),
    "hockey": ("Wayne Gretzky, Bobby Orr, Mario Lemieux, Gordie Howe", "passed the puck, took a slap shot, skated past the blue line"),
    "American football": ("Joe Montana, Jerry Rice, Peyton Manning, Barry Sanders", "scored a touchdown, reached the end zone, gained a first down"),
}  # fmt: skip
_TODAYS = (
    ("Today is {day}.", 0, "Today is {today}."),
    ("Yesterday was {day}.", 1, "Yesterday was {day}, so today is {today}."),
    ("Tomorrow is {day}.", -1, "Tomorrow is {day}, so today is {today}."),
    ("A parcel left on {day}, three days ago.", 3, "Three days after {day} is {today}, which is today."),
    ("The fair opens on {day}, in five days.", -5, "Five days before {day} is {today}, which is today."),
    ("The shop shut on {day}, a week ago.", 7, "Seven days after {day} is {today}, which is today."),
)  # fmt: skip
_ASKED_DAYS = (
    ("tomorrow", 1, "The day after today"),
    ("yesterday", -1, "The day before today"),
    ("one week from today", 7, "Seven days after today"),
    ("one week ago", -7, "Seven days before today"),
    ("10 days ago", -10, "Ten days before today"),
    ("24 hours later", 1, "One day after today"),
)
_PEOPLE = ("Mona", "Theo", "Rita", "Yuri", "Hana", "Milo", "Greta", "Tariq")
_GOODS = ("stickers", "buttons", "acorns", "beads", "postcards", "magnets", "plums")
# The answer is the last field. x is larger than y, and z has no bearing.
_PROBLEMS = (
    ("{who} had {x} {goods} and gave {y} away. How many {goods} are left?", "At first there were {x} {goods}. After giving {y} away, there are {x} - {y} = {less}.", "less"),
    ("{who} packed {x} {goods} on Monday and {y} on Tuesday. How many {goods} were packed in all?", "Monday gives {x} and Tuesday gives {y}. Together that is {x} + {y} = {more}.", "more"),
    ("{who} has {x} {goods}, {z} pens and {y} ribbons. How many more {goods} than ribbons is that?", "The pens do not matter. The difference is {x} - {y} = {less}.", "less"),
    ("Each box holds {x} {goods}. {who} fills {y} boxes. How many {goods} does that take?", "There are {y} boxes of {x}. That takes {y} * {x} = {times}.", "times"),
    ("{who} shares {times} {goods} equally among {y} friends. How many does each friend get?", "The {times} {goods} go into {y} equal parts. Each part is {times} / {y} = {x}.", "x"),
    ("After losing {y} {goods}, {who} has {x} left. How many were there at first?", "The {y} lost ones were there at first too. That makes {x} + {y} = {more}.", "more"),
    ("{who} wants {more} {goods} and has {x} already. How many more are needed?", "The aim is {more}, and {x} are there. That leaves {more} - {x} = {y}.", "y"),
    ("{who} had {x} {goods}, sold {y} and then bought {z}. How many are there now?", "After the sale there were {x} - {y} = {less}. After buying, there are {less} + {z} = {both}.", "both"),
    ("A shelf has {x} {goods}. A drawer has {y} fewer. How many {goods} are in the drawer?", "The drawer has {y} fewer than {x}. That is {x} - {y} = {less}.", "less"),
    ("{who} has {times} {goods} and {z} bags, and puts {x} {goods} in each row. How many rows are there?", "The bags do not matter. The rows number {times} / {x} = {y}.", "y"),
)  # fmt: skip


def sports_question(random: Random) -> Item:
    played, other = random.sample(sorted(_SPORTS), 2)
    meant = random.choice([played, other])
    player = random.choice(_SPORTS[played][0].split(", "))
    deed = random.choice(_SPORTS[meant][1].split(", "))
    return make_item(
        f'Is the following sentence plausible? "{player} {deed}."',
        "yes" if meant == played else "no",
        "yes_no",
        rationale=f"{player} is known for {played}. Someone who {deed} was playing {meant}.",
    )


def date_question(random: Random) -> Item:
    (story, to_today, step), (asked, shift, words) = map(random.choice, (_TODAYS, _ASKED_DAYS))
    given = date(1950, 1, 1) + timedelta(random.randrange(27_000))
    day, today, gold = (f"{given + timedelta(n):%m/%d/%Y}" for n in (0, to_today, to_today + shift))
    question = f"{story.format(day=day)} What is the date {asked} in MM/DD/YYYY?"
    rationale = f"{step.format(day=day, today=today)} {words} is {gold}."
    return make_item(question, gold, "date", rationale=rationale)


def word_problem(random: Random) -> Item:
    question, rationale, answer = random.choice(_PROBLEMS)
    x, y, z = random.randint(13, 60), random.randint(2, 12), random.randint(2, 30)
    numbers = {
        "x": x,
        "y": y,
        "z": z,
        "less": x - y,
        "more": x + y,
        "times": x * y,
        "both": x - y + z,
    }
    fields = {"who": random.choice(_PEOPLE), "goods": random.choice(_GOODS), **numbers}
    return make_item(
        question.format(**fields), numbers[answer], "number", rationale=rationale.format(**fields)
    )
