"""The bodies of requests, with their limits, and the replies that only the API has."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from askfacts.answer import Answer
from askfacts.memory.core import LONGEST_QUESTION

MOST_IN_BATCH = 1000
MOST_TURNS = 50
MOST_EVIDENCE = 10_000
MOST_RECORDS = 200_000
MOST_FILES = 500

Text = Annotated[str, Field(max_length=LONGEST_QUESTION)]
Scalar = Text | bool | int | Annotated[float, Field(allow_inf_nan=False)]
Evidence = Annotated[int, Field(ge=0, le=MOST_EVIDENCE, description="The most facts to cite.")]
Confidence = Annotated[float, Field(ge=0, le=1, description="Decline when less sure than this.")]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Records = Annotated[list[dict[str, Any]], Field(max_length=MOST_RECORDS)]
Batch = Field(max_length=MOST_IN_BATCH)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a mistyped option must not pass unnoticed


class Answering(Body):
    min_confidence: Confidence | None = None
    evidence: Evidence = 100


class Question(Answering):
    question: Text = Field(examples=["What is the price of Black Tea?"])
    state: dict[str, Any] | None = Field(None, description="From the last answer, to follow it up.")


class OneQuestion(BaseModel):
    question: Text


class Conversation(BaseModel):
    turns: list[Text] = Field(max_length=MOST_TURNS)


class Questions(Answering):
    lines: Annotated[list[Conversation | OneQuestion], Batch] = Field(
        examples=[[{"question": "How many products are there?"}]]
    )


class Plan(Body):
    plan: list[Any] = Field(examples=[[{"all": "products"}, {"count": []}]])
    evidence: Evidence = 100


class Search(Body):
    text: Text = Field(examples=["something to drink"])
    limit: int = Field(10, ge=1, le=MOST_IN_BATCH)
    user: Text | None = None


class Fact(Body):
    subject: Text = Field(examples=["Black Tea"])
    relation: Text = Field(examples=["supplier"])
    object: Scalar = Field(examples=["Green Valley"])

    def parts(self) -> tuple[str, str, Any]:
        return self.subject, self.relation, self.object


class Claim(Fact):
    evidence: Evidence = 20


class Claims(Body):
    lines: Annotated[list[Fact], Batch]
    evidence: int = Field(0, ge=0, le=100)


class Facts(Body):
    facts: Annotated[list[Fact], Batch]


class Removal(Body):
    sources: Annotated[list[str], Batch] = []
    facts: Annotated[list[Fact], Batch] = []


class Results(Body):
    user: Text | int
    query: Text
    results: Annotated[list[Text | int], Batch]


class ManyResults(Body):
    lines: Annotated[list[Results], Batch]


class Correction(Body):
    question: Text
    answers: Annotated[list[Scalar], Batch] | None = Field(
        description='The whole answer. An empty list means "none", and null "decline this".'
    )


class Trial(Body):
    lines: Records = Field(description="As the lines of the file that `askfacts eval` reads.")
    min_confidence: Confidence | None = None


class Training(Body):
    dev: Records | None = Field(None, description="As the lines of the command's --dev file.")
    seed: Seed = 0


class Examples(Training):
    lines: Records | None = None
    paraphrases: list[tuple[Text, Text]] | None = Field(None, max_length=MOST_RECORDS)


class Clicks(Training):
    lines: Records


class Reset(Body):
    what: Literal["questions", "facts", "clicks"] | None = None


class User(Body):
    user: Text


class Auditing(Body):
    limit: int = Field(20, ge=1, le=MOST_IN_BATCH)


@dataclass(frozen=True, kw_only=True)
class Turn(Answer):
    """An answer, and the `state` to send with a follow-up."""

    state: dict[str, Any]


@dataclass(frozen=True)
class Turns:
    turns: list[Answer]


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]
    version: str
    read_only: bool
    max_upload: int  # MB


@dataclass(frozen=True)
class Failure:
    error: str
