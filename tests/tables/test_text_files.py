import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labimbalance.errors import InputError
from labimbalance.tables import read_table

quick = settings(max_examples=20, deadline=None, derandomize=True, database=None)
HEADINGS = st.lists(
    st.sampled_from(["Harnstoff", "GPT.1", "ferritine", "Na_serum", "CRP", "wynik", "x7"]),
    min_size=3,
    max_size=3,
    unique=True,
)


def read_bytes(tmp_path_factory, raw, **options):
    path = tmp_path_factory.mktemp("text") / "export.txt"
    path.write_bytes(raw)
    return read_table(path, **options)


@quick
@given(st.text("µ≤±°³éüßÃÂłЖ钠×€", min_size=1, max_size=8), st.integers(1, 300))
def test_valid_utf8_is_utf8(tmp_path_factory, letters, n_rows):
    text = f"Kreatinin {letters},Alter\r\n" + "71.5,40\r\n" * n_rows + "≤5,41"
    table = read_bytes(tmp_path_factory, text.encode())
    assert table.data[f"Kreatinin {letters}"].tolist() == [71.5] * n_rows + [5]
    assert not any("encoding=" in caution for caution in table.cautions)


@quick
@given(
    st.sampled_from(
        [
            ("cp1252", "Hämoglobin", "männlich"),
            ("cp1250", "Żelazo", "mężczyzna"),
            ("cp1251", "Железо", "муж"),
            ("cp1253", "Σίδηρος", "άνδρας"),
            ("cp1254", "Şeker", "kadın"),
        ]
    ),
    st.integers(5, 40),
)
def test_an_assumed_code_page_is_shown_with_its_words(tmp_path_factory, written, n_rows):
    code_page, heading, label = written
    raw = (f"sex;{heading}\n" + f"{label};17,3\nx;12,1\n" * n_rows).encode(code_page)
    (caution,) = read_bytes(tmp_path_factory, raw).cautions
    assert "encoding=" in caution
    assert all(word.encode(code_page).decode("cp1252") in caution for word in (heading, label))
    named = read_bytes(tmp_path_factory, raw, encoding=code_page)
    assert (named.data[heading].max(), named.cautions) == (17.3, [])


def test_the_code_page_caution_names_no_patient(read_text):
    rows = "".join(f"Müller {chr(65 + i // 6)},{i}\n" for i in range(120))
    table = read_text("Wer,ALT\n" + rows, saved_as="cp1252")
    assert "'ü'" in table.cautions[0]
    assert "ller" not in table.cautions[0]
    assert "Müller A" in table.log["original"].item()


@quick
@given(HEADINGS, st.sampled_from(" \t;,"), st.booleans(), st.booleans(), st.sampled_from(".,"))
def test_r_tables(tmp_path_factory, names, separator, quote, row_names, decimal):
    if separator == ",":
        quote, decimal = True, "."
    elif separator == " " and not quote:
        decimal = "."
    q = '"{}"'.format if quote else str
    label = "day ward" if quote else "day"
    rows = [[q(name) for name in names]] + [
        [q(3 * i + 1)] * row_names + [f"{i}{decimal}5", "NA" if i == 2 else str(i + 9), q(label)]
        for i in range(8)
    ]
    text = "".join(separator.join(row) + "\n" for row in rows)
    data = read_bytes(tmp_path_factory, text.encode()).data
    assert list(data) == ["row names"] * row_names + names
    assert data[names[0]].tolist() == [i + 0.5 for i in range(8)]
    assert data[names[1]].isna().tolist() == [i == 2 for i in range(8)]
    assert set(data[names[2]]) == {label}


def test_r_times_escaped_quotes_and_empty_gaps(read_text):
    data = read_text(
        '"taken" "said" "ALT" "AST"\n'
        '"1" 2024-01-31 08:30:00 "a \\"b\\" c" 5 6\n'
        '"2" 2024-02-01 09:00:00 "\\"d\\""  7\n'
    ).data
    assert data["taken"].dt.hour.tolist() == [8, 9]
    assert data["said"][0] == 'a "b" c'
    assert data[["ALT", "AST"]].fillna(0).to_numpy().tolist() == [[5, 6], [0, 7]]


def test_r_csv_keeps_its_header_above_a_row_of_gaps(read_text):
    data = read_text('"","id","ALT"\n"1","P1",1.5\n"2","P2",NA\n"3","P3",4\n"4","P4",5\n').data
    assert data["id"].tolist() == ["P1", "P2", "P3", "P4"]


def test_an_unnamed_last_column_is_not_taken_for_row_names(read_text):
    with pytest.raises(InputError, match=r"row\.names"):
        read_text("id\tALT\n1\t5.5\t1\n2\t6.5\t0\n")


@quick
@given(
    HEADINGS,
    st.lists(
        st.sampled_from(["", "\n%", "\n% 1,2,3", " % it's odd", "\n"]), min_size=4, max_size=4
    ),
)
def test_arff_comments_are_not_rows(tmp_path_factory, names, comments):
    text = "% by a, b\n@relation r\n" + "".join(f"@ATTRIBUTE '{name}' real\n" for name in names)
    rows = ["@data", "1.5,?,'a, 5%'", "2.5, 3, 'b\\'s'", "3.5,4,c"]
    text += "\n".join(row + comment for row, comment in zip(rows, comments, strict=True))
    table = read_bytes(tmp_path_factory, text.encode())
    assert table.data[names[0]].tolist() == [1.5, 2.5, 3.5]
    assert table.data[names[2]].tolist() == ["a, 5%", "b's", "c"]
    assert not table.cautions
