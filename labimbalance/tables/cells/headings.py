"""What a column's name says about it, and finding a column from what a user typed."""

import re
from collections.abc import Collection
from functools import lru_cache

from labimbalance._core.labels import fold
from labimbalance.errors import InputError, arg, did_you_mean
from labimbalance.tables.cells.units import split_unit

_NUMBER = r"(id|ids|identifier|no|nr|num|number|code|key|ref|#)"
_PATIENT = re.compile(
    rf"(patient|subject|participant|person|donor|client|paciente|paziente)(name|{_NUMBER})?"
    rf"|(pat|subj|case|study|hospital|hosp|nhs|chi|ur|record|medicalrecord|chart){_NUMBER}"
    rf"|(mrn|urn|nhi|ssn|empi|mpi){_NUMBER}?|ptid|ptno|pid|id|uid|usubjid|seqn|nhs"
    r"|id(patient|paciente|paziente)|name|fullname"
)
_EPISODE = re.compile(
    r"(sample|specimen|lab|episode|encounter|admission|hadm|stay|request|order|accession)"
    rf"{_NUMBER}|accession|barcode|visitid"
)
_OTHER_IDENTIFIER = re.compile(
    rf"(s|sl|sr|serial|row|line|seq|obs|bed|phone|medicare){_NUMBER}|(first|last|given|family)name"
    r"|surname|forename|index|row|rownames|#|uuid|guid|phone|telephone|email|address|postcode"
    r"|zip|zipcode|itemid|unnamed\d+"
)


def tidy_name(name: object) -> str:
    """A header without padding, line breaks or invisible characters."""
    return " ".join(str(name).replace("\ufeff", "").replace("\u200b", "").split())


@lru_cache(maxsize=16_384)
def name_words(name: str) -> tuple[str, ...]:
    """The words of a name, however they are joined: "PatientID" and "patient_id" agree."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W_]+|[#%]", fold(spaced)))


@lru_cache(maxsize=16_384)
def names_a_patient(name: str) -> bool:
    words = name_words(name)
    if _PATIENT.fullmatch("".join(words)) or "mrn" in words:
        return True
    return "id" in words and bool({"patient", "subject", "participant"} & set(words))


def names_an_episode(name: str) -> bool:
    return bool(_EPISODE.fullmatch("".join(name_words(name))))


@lru_cache(maxsize=16_384)
def names_an_identifier(name: str) -> bool:
    words = name_words(name)
    return (
        names_a_patient(name)
        or names_an_episode(name)
        or words[-1:] in (("id",), ("identifier",))
        or bool(_OTHER_IDENTIFIER.fullmatch("".join(words)))
    )


@lru_cache(maxsize=16_384)
def names_a_date(name: str) -> bool:
    words = set(name_words(name))
    dated = words & {"date", "datetime", "timestamp", "dob", "dod", "datum", "fecha", "birthdate"}
    dated |= (
        words & {"collected", "received", "admitted", "discharged", "sampled"}
        if len(words - {"on", "at"}) == 1
        else set()
    )
    return bool(dated) and not words & {"age", "days", "since", "weeks", "months", "years"}


@lru_cache(maxsize=16_384)
def names_a_remark(name: str) -> bool:
    remarks = {"comment", "note", "remark", "narrative", "freetext"}
    return any(word.removesuffix("s") in remarks for word in name_words(name))


@lru_cache(maxsize=16_384)
def names_a_test(name: str) -> bool:
    """Whether this is the column of a long export that says which test a row holds."""
    pattern = r"(lab)?(test|analyte|assay|item|component|parameter|loinc)(code|name|id)?|code|label"
    return bool(re.fullmatch(pattern, "".join(name_words(name))))


@lru_cache(maxsize=16_384)
def names_a_result(name: str) -> bool:
    pattern = r"(lab|test|numeric|text)?(result|value|resultvalue|valuenum)"
    return bool(re.fullmatch(pattern, "".join(name_words(name))))


@lru_cache(maxsize=16_384)
def names_a_unit(name: str) -> bool:
    pattern = r"(result|value|test)?(units?|uom)(ofmeasure)?"
    return bool(re.fullmatch(pattern, "".join(name_words(name))))


def find_name(given: object, names: Collection[str], argument: str, what: str = "column") -> str:
    """The name that `given` means, whatever its case and padding."""
    wanted = tidy_name(given)
    if wanted in names:
        return wanted
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{arg(argument, given)} could mean any of {matches}.", "Type one exactly."
        )
    begun = [name for name in names if fold(name).startswith(f"{fold(wanted)} ")]
    listed = ", ".join(repr(name) for name in list(names)[:12]) + (", ..." * (len(names) > 12))
    hint = f" Did you mean {begun[0]!r}?" if begun else did_you_mean(wanted, names)
    raise InputError(
        f"{arg(argument)}: there is no {what} {given!r}.", hint or f"The {what}s are {listed}."
    )


@lru_cache(maxsize=16_384)
def heading_key(name: str) -> str:
    """One key for a heading in any case or spacing."""
    # A sign can be all that tells two tests apart, as in CD4+ and CD4-.
    return "".join(name_words(name)) + name[len(name.rstrip("+-")) :] or name


@lru_cache(maxsize=16_384)
def stem_key(name: str) -> str:
    return heading_key(split_unit(name)[0])
