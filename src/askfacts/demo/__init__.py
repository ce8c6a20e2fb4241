"""A small real collection to try askfacts on: countries, their borders and their large cities."""

from pathlib import Path

WORLD = Path(__file__).parent / "world"
CREDIT = "Countries and cities of a million people or more, from GeoNames (CC BY 4.0)."
QUESTIONS = (
    "What is the capital of Australia?",
    "What is the currency of the country that Osaka is in?",
    "How many cities are in Brazil?",
    "Which country in Africa has the largest population?",
    "加拿大的首都是哪里？",
    "Who is the president of France?",
)
