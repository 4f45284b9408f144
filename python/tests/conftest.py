from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


@pytest.fixture
def fixtures():
    return FIXTURES


@pytest.fixture
def checkpoints():
    return FIXTURES / "cases/verdicts/checkpoints.csv"


@pytest.fixture(params=["pandas", "polars"])
def library(request):
    return __import__(request.param)
