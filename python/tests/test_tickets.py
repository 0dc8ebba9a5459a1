"""An outcome is learnt once, and by the forecaster that issued its ticket."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import folkmoot


def pickled(value):
    return pickle.loads(pickle.dumps(value))


COPIERS = [pickled, copy.copy, copy.deepcopy]


@pytest.mark.parametrize("duplicate", COPIERS)
def test_no_copy_of_a_ticket_is_learnt_again(duplicate):
    for first in range(3):
        forecaster = folkmoot.Forecaster(2)
        ticket = forecaster.predict([1, 3])
        twin = duplicate(ticket)
        tickets = [ticket, twin, duplicate(twin)]
        forecaster.observe(tickets[first], None)
        forecaster.observe(tickets[first], 1)
        for learner in (forecaster, duplicate(forecaster)):
            for each in (*tickets, duplicate(ticket)):
                with pytest.raises(folkmoot.InputError, match="learnt already"):
                    learner.observe(each, 1)
            assert learner.rounds == 1


def test_another_forecaster_refuses_it():
    forecaster = folkmoot.Forecaster(2)
    ticket = forecaster.predict([1, 3])
    for each in (ticket, pickled(ticket)):
        with pytest.raises(folkmoot.InputError, match="another forecaster"):
            folkmoot.Forecaster(2).observe(each, 1)
    forecaster.observe(ticket, 1)


def first_format():
    return (Path(__file__).parent / "fixtures/stepwise-1.pickle").read_bytes()


@pytest.mark.parametrize(
    "stored", [first_format(), pickle.dumps([None, folkmoot.Forecaster(2)])]
)
def test_tickets_outlive_the_runs_that_issue_them_and_save_nothing_else(stored):
    tickets = [pickle.dumps(pickle.loads(stored)[1].predict([1, 3])) for _ in range(3)]
    forecaster = pickle.loads(stored)[1]
    for ticket in tickets:
        forecaster.observe(pickle.loads(ticket), 1)
        forecaster = pickled(forecaster)
        with pytest.raises(folkmoot.InputError, match="learnt already"):
            forecaster.observe(pickle.loads(ticket), 1)
    assert forecaster.rounds == 3


def test_a_ticket_of_the_first_format_is_learnt_once():
    _, forecaster, ticket = pickle.loads(first_format())
    with pytest.raises(folkmoot.InputError, match="another forecaster"):
        folkmoot.Forecaster(2, graph="path").observe(ticket, 3)
    forecaster, twin = pickled((forecaster, ticket))
    forecaster.observe(twin, 3)
    with pytest.raises(folkmoot.InputError, match="learnt already"):
        forecaster.observe(ticket, 3)


def test_tickets_may_come_back_in_any_order():
    forecaster = folkmoot.Forecaster(2)
    tickets = [forecaster.predict([1, 3]) for _ in range(200)]
    forecaster, twins = pickled((forecaster, tickets))
    learnt = set()
    for place in np.random.default_rng(1).integers(200, size=600):
        if place in learnt:
            with pytest.raises(folkmoot.InputError, match="learnt already"):
                forecaster.observe(copy.copy(tickets[place]), 1)
        else:
            forecaster.observe(twins[place], 1)
        learnt.add(place)
    assert forecaster.rounds == len(learnt)


def test_what_a_forecaster_remembers_is_bounded():
    forecaster = folkmoot.Forecaster(2, rule="mlpol")
    never_copied = forecaster.predict([1, 3])

    def size_after(rounds, with_gaps):
        for _ in range(rounds):
            forecaster.predict([1, 3])
            if with_gaps:
                copy.copy(forecaster.predict([1, 3]))
            forecaster.observe(copy.copy(forecaster.predict([1, 3])), 1)
        return len(pickle.dumps(forecaster))

    oldest = copy.copy(forecaster.predict([1, 3]))
    assert size_after(2000, with_gaps=False) < 1000
    full = size_after(10_000, with_gaps=True)
    assert size_after(5000, with_gaps=True) < 1.05 * full < 1e6

    with pytest.raises(folkmoot.InputError, match="may have been learnt"):
        forecaster.observe(oldest, 1)
    forecaster.observe(never_copied, 1)
