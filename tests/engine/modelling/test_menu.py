from engine.families.links import LINKS
from engine.modelling.menu import MODELS, key_of


def test_the_basic_models_are_xias_four_and_are_found_by_their_families():
    basic = [key for key, model in MODELS.items() if model.is_basic]
    assert basic == ["poisson", "nb", "zip", "zinb"]
    assert [key_of(MODELS[key].family(LINKS["probit"])) for key in basic] == basic
