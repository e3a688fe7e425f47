"""A quick share of each family of random procedures, against gfortran. `make random` tries more."""

import pytest
from generators.batches import Batch, are_often_joined, differences
from generators.families import FAMILIES, Family, array_intrinsics, elemental_intrinsics
from generators.families.operands import Operands
from generators.procedures import Dice, Procedure, either
from generators.running import KINDS, Setting

PER_WEIGHT = 10
FULLY_OPTIMISED = ("array_reductions", "openacc_levels")
# The usual suite tries the families of each of these models together, in one program.
TOGETHER = {"openmp": "-mp=gpu", "concurrent": "-stdpar=gpu"}


def require_agreement(batch):
    agreeing, findings = batch.check()
    assert not findings, "\n".join(f"{each.title}\n{each.failure.detail}" for each in findings)
    assert agreeing == len(batch.seeds)


def case_of(name):
    is_usual = not name.startswith((*TOGETHER, "mixed", "steps"))
    return pytest.param(name, marks=[] if is_usual else [pytest.mark.thorough])


@pytest.mark.parametrize("name", [case_of(name) for name in FAMILIES])
def test_family_agrees_with_gfortran(device, name):
    family, number = FAMILIES[name], list(FAMILIES).index(name)
    kinds = list(KINDS)[number % len(KINDS)]
    setting = Setting(
        kinds, name in FULLY_OPTIMISED, device, family.is_for_one_thread, family.flags
    )
    require_agreement(Batch(name, range(PER_WEIGHT * family.weight), setting))


def test_steps_are_joined_and_agree_with_gfortran(device):
    setting = Setting(device=device, more_flags=FAMILIES["steps_openacc"].flags)
    require_agreement(batch := Batch("steps_openacc", range(1, 2), setting))
    assert are_often_joined(batch.launches), batch.launches


@pytest.mark.parametrize("flag", TOGETHER.values(), ids=TOGETHER)
def test_families_of_a_model_agree_with_gfortran(device, flag, monkeypatch):
    writers = [family.write for family in FAMILIES.values() if family.flags == (flag,)]
    family = Family(lambda dice: writers[dice.number % len(writers)](dice), 1)
    monkeypatch.setitem(FAMILIES, "together", family)
    require_agreement(Batch("together", range(12), Setting(device=device, more_flags=(flag,))))


def test_a_bad_procedure_hides_no_other(monkeypatch):
    faults = {
        1: either(["call put(2)"], ["call put(3)"]),
        2: either(["error stop"], ["call put(3)"]),
        4: either(["integer, shared :: wrong", "wrong = 1"], ["call put(3)"]),
        5: ["call put(undeclared)"],
    }
    family = Family(lambda dice: Procedure(faults.get(dice.number, ["call put(one)"]), False), 1)
    monkeypatch.setitem(FAMILIES, "planted", family)
    agreeing, findings = Batch("planted", range(7), Setting()).check()
    assert agreeing == 3
    assert {each.seed: each.failure.kind for each in findings} == {
        1: "disagreement",
        2: "crash",
        4: "compile error",
        5: "gfortran's compile error",
    }


def test_only_rounding_is_forgiven():
    assert not differences(["real4 1.0"], ["real4 1.000001"], is_exact=False)
    assert differences(["real4 1.0"], ["real4 1.000001"], is_exact=True)
    for wrong in (["real8 1.0"], ["real4 1.001"], ["real4 NaN"], ["real4 Inf"], []):
        assert differences(["real4 1.0"], wrong, is_exact=False)


def test_each_optional_argument_is_given_by_keyword():
    def text(signature, dice):
        if signature.form == "elemental":
            return elemental_intrinsics.reference(dice, signature, Operands(dice))
        return "".join(array_intrinsics.procedure(dice, signature).lines)

    for signature in (*elemental_intrinsics.SIGNATURES, *array_intrinsics.SIGNATURES):
        for parameter in signature.parameters[:4]:
            if parameter.optional:
                texts = (text(signature, Dice(seed)) for seed in range(200))
                assert any(f"{parameter.name}=" in each for each in texts), signature.name
