import json
import re
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from blindmark.marker.keys import KEYS, SLIP_KEYS
from blindmark.rubric.ready_made import BUILT_IN
from blindmark.sheets.browser.marks_file import read_marks_file
from blindmark.sheets.browser.page import write_page
from blindmark.sheets.rows import Contents
from blindmark.sheets.sheet import Sheet
from tests.support import criteria
from tests.support.browser import NAMES, browser, needs_chromium, playwright, visit
from tests.support.screens import CODE, RAG, after, conversation, pair, row, with_shown, write_sheet

pytestmark = needs_chromium
__all__ = ["browser", "visit"]  # fixtures

REFUSED = "indexedDB.open = () => { throw new DOMException('no', 'SecurityError') }"
FILLS_UP = """
const add = IDBObjectStore.prototype.add;
IDBObjectStore.prototype.add = function (...given) {
  const request = add.apply(this, given);
  if (window.full) this.transaction.abort();
  return request;
};
"""


def page_of(folder, rows=3, rubrics=BUILT_IN, reader="a", study="s", batch=1):
    rows = [row(n + 1) for n in range(rows)] if isinstance(rows, int) else rows
    path = folder / f"{study}-{reader}-{batch}.html"
    write_page(path, Contents(study, reader, batch, rubrics, rows))
    return path


@pytest.fixture
def study(folder, cli):
    rows = criteria.replies(n=1, passages=lambda model, item: f"Passage {item}.")
    criteria.study_of(folder, criteria.RAG, rows)
    assert "collect a.marks" in cli("sheet", "--reader", "a", "--out", "a.html").out
    return folder


def test_guesses_are_saved_under_a_name_of_their_own(study, cli, visit):
    tab = visit(study / "a.html").shows("Row 1 of").press(*("1", "5", "enter") * 2)
    cli("collect", tab.shows("Ready to hand in").save("enter"))
    assert "collect a,guesses.marks" in cli("guess", "--reader", "a", "--out", "g.html").out
    tab = visit(study / "g.html").shows("Row 1 of")
    assert "1 row guessed" in cli("collect", tab.press("1").save()).out
    assert tab.saved_as == "a,guesses.marks"


def test_a_sheet_is_marked_handed_in_and_collected(study, cli, visit):
    tab = visit(study / "a.html").shows("Passage 1.").shows(RAG.guidance)
    first = re.search(r"Answer (\d)", tab.page.inner_text(".response"))[1]
    tab.press("f", "n").page.keyboard.type("2 ü<u")
    tab.press("enter", "2", "4", "1", "enter").shows("Row 2 of 2")
    part = tab.press("1").save()
    assert "1 of 2 rows marked; not handed in" in cli("collect", part).out
    whole = tab.press("5", "enter").shows("Ready to hand in").save("enter")
    assert tab.saved_as == "a.marks"
    assert "2 of 2 rows marked; handed in" in cli("collect", whole).out
    assert "nothing new" in cli("collect", part).out
    assert "Passage" not in whole.read_text()
    given = criteria.frames(study).responses.set_index("model")
    columns = [f"answer:{name}:a" for name in ("correct", "helpful", "faults")]
    ordered = ["zebra", "yak"] if first == "0" else ["yak", "zebra"]
    assert given.loc[ordered, columns].to_numpy().tolist() == [
        ["No", 4, ("made up",)],
        ["Yes", 5, ()],
    ]
    cli("sheet", "--reader", "a")
    with Sheet(study / "sheets" / "a.sheet") as sheet:
        entry = sheet.entry(sheet.row(1).token)
        assert (entry.note, entry.flagged, 0 < entry.seconds < 60) == ("2 ü<u", True, True)


def test_a_new_issue_carries_the_marks_so_far_and_collects_without_conflict(study, cli, visit):
    cli("collect", visit(study / "a.html").press("1", "3", "enter").save())
    cli("sheet", "--reader", "a", "--out", "a.html")
    tab = visit(study / "a.html").shows("Row 2 of 2").press("u").shows("Undid none")
    ran = cli("collect", tab.press("2", "enter").save(), "--json").json["sheets"][0]
    assert (ran["entries"], ran["conflicts"]) == (3, [])


def test_the_page_holds_no_name_and_nothing_of_another_reader(study, cli):
    before = (study / "a.html").read_text()
    criteria.answer_sheet(study, "b", lambda row: {"correct": "No", "helpful": "1", "faults": ()})
    cli("sheet", "--all", "--as", "html", "--out", "team")
    assert (study / "team" / "a.html").read_text() == before
    assert not re.search("zebra|yak|OPEN", before)


def resealed(text, **changes):
    marks = json.loads(text)["marks"] | changes
    check = zlib.crc32(json.dumps(marks, separators=(",", ":")).encode())
    return json.dumps({"blindmark_marks": 1, "check": check, "marks": marks})


def test_a_faulty_file_is_refused_with_its_cause(study, cli, visit):
    tab = visit(study / "a.html").press("1")
    good, bad = tab.save().read_text(), study / "bad.marks"
    for text, cause in (
        (good[:-20], "damaged"),
        ("", "not a file of marks"),
        ("[1]", "not a file of marks"),
        (good.replace("Yes", "No"), "changed or damaged"),
        (good.replace('marks":1', 'marks":2'), "newer"),
        (resealed(good, study="other"), "another study"),
    ):
        bad.write_text(text)
        assert cause in cli("collect", bad, code=2).err
        tab.load(bad).shows(cause).press("Escape")
    [entry] = json.loads(good)["marks"]["entries"]
    for changes, cause in (
        ({"batch": 2}, "no such sheet"),
        ({"handed_in": -1}, "no such sheet"),
        ({"reader": "b"}, "no such sheet"),
        ({"entries": [entry | {"token": "x"}]}, "never issued"),
        ({"entries": [entry | {"by_criterion": {"helpful": "9"}}]}, "entry 1"),
    ):
        bad.write_text(resealed(good, **changes))
        assert cause in cli("collect", bad, code=2).err
    assert "Save my marks" in cli("collect", "a.html", code=2).err
    resaved = study / "a (1).marks.txt"
    resaved.write_text(json.dumps(json.loads(good), indent=2), "utf-8-sig", newline="\r\n")
    assert "1 new entry" in cli("collect", resaved).out


def test_a_page_replaces_only_a_page(study, cli):
    (study / "report.html").write_text("<p>Mine</p>")
    assert "already there" in cli("sheet", "-r", "a", "--out", "report.html", code=2).err
    assert "web browser" in cli("mark", "a.html", code=2).err


@pytest.mark.parametrize(
    ("rubric", "keys"),
    [
        (RAG, "1 3 1 2 enter 2 u u u 5 enter s full_stop 2 comma 1 left left 2 right f"),
        (BUILT_IN["misses"], "a b a 3 s 9 b u 1 left 2 u u f right 0"),
    ],
)
def test_the_same_keys_leave_the_same_history_as_in_the_terminal(tmp_path, visit, rubric, keys):
    def history(entries):
        return [(e.token, e.mark, e.flagged, e.answers) for e in entries]

    facts = ("One.", "Two.") * rubric.side_facts
    rows = [row(n, side_facts=facts) for n in (1, 2, 3)]
    path = write_sheet(tmp_path, rows, {"myth": rubric})
    with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop
        apart.submit(after, path, *keys.split()).result()
    saved = visit(page_of(tmp_path, rows, {"myth": rubric})).press(*keys.split()).save()
    with Sheet(path) as sheet:
        assert history(read_marks_file(saved).entries) == history(sheet.entries()) != []


def test_it_has_every_key_of_the_marking_screen(tmp_path, visit):
    page = visit(page_of(tmp_path)).page
    names = NAMES | {"question_mark": "?", "asterisk": "*", "slash": "/", "equals_sign": "="}
    names |= {"left_square_bracket": "[", "right_square_bracket": "]"}
    names |= {"left_curly_bracket": "{", "right_curly_bracket": "}", "plus": "+"}
    usual = (key for key in KEYS if not {"selecting", "slider"} & {*key.where})
    ours = {names.get(k, k) for key in usual for keys in key.actions for k in keys.split(",")}
    the_browsers_own = {
        "up",
        "down",
        "space",
        "pageup",
        "pagedown",
        "home",
        "end",
        "tab",
        "backspace",
    }
    assert page.evaluate("SLIP_KEYS") == SLIP_KEYS
    assert ours - the_browsers_own == set(page.evaluate("[...BINDINGS.keys(), ...SLIP_KEYS]"))


def test_reopening_resumes_in_the_middle_of_a_row(tmp_path, visit):
    path = page_of(tmp_path, rubrics={"myth": RAG})
    tab = visit(path).press("s", "2", "4", "1")
    again = visit(path, beside=tab).shows("Row 2 of 3").shows("Tick any")
    assert again.press("enter").standing()["t2"].answers == {
        "correct": "No",
        "helpful": "4",
        "faults": ("made up",),
    }
    visit(page_of(tmp_path, rubrics={"myth": RAG}, reader="b"), beside=tab).shows("0 marked")


def test_two_tabs_lose_nothing(tmp_path, visit):
    path = page_of(tmp_path)
    one = visit(path)
    two = visit(path, beside=one)
    one.press("2")
    two.shows("my mark: myth").press("f", "right", "right", "3")
    one.shows("2 marked").press("1")
    two.shows("3 marked")
    for tab in (one, two):
        given = {token: (e.mark, e.flagged) for token, e in tab.standing().items()}
        assert given == {"t1": ("myth", True), "t2": ("checked", False), "t3": ("other", False)}


def test_a_saved_file_carries_on_elsewhere_and_the_later_mark_stands(tmp_path, visit):
    path = page_of(tmp_path, 4)
    home, work = visit(path), visit(path)
    home.press("1")
    work.press("2", "2", "2")
    home.press("1")
    saved = work.save()
    home.load(saved).shows("2 rows had another mark").shows("Row 4 of 4")
    assert [entry.mark for entry in home.standing().values()] == ["myth", "checked", "myth"]
    home.load(saved).shows("nothing new")
    visit(page_of(tmp_path, reader="b")).load(saved).shows("another reader's sheet")


def test_refused_storage_is_told_before_the_first_mark_and_the_file_still_works(tmp_path, visit):
    tab = visit(page_of(tmp_path), script=REFUSED).shows("NOT SAVED")
    tab.press("1", "Escape", "2").shows("not keeping your marks")
    assert {token: entry.mark for token, entry in tab.standing().items()} == {"t1": "myth"}


def test_full_storage_stops_the_reader_and_loses_nothing_once_there_is_room(tmp_path, visit):
    path = page_of(tmp_path)
    tab = visit(path, script=FILLS_UP).press("1")
    tab.page.evaluate("window.full = true")
    tab.press("2").shows("NOT SAVED")
    tab.page.evaluate("window.full = false")
    tab.press("Escape", "3").page.wait_for_selector("#trouble", state="hidden")
    assert [e.mark for e in visit(path, beside=tab).standing().values()] == [
        "checked",
        "myth",
        "other",
    ]


def test_a_held_or_unknown_key_says_so(tmp_path, visit):
    tab = visit(page_of(tmp_path, 5))
    for _ in range(4):
        tab.page.keyboard.down("1")
    tab.shows("held down").press("y").shows("y does nothing").press("7").shows("keys 1 to 4")
    tab.page.dblclick("[data-does='answer 2']")
    tab.shows("Ignored").shows("2 marked")


def test_the_list_filters_and_jumps(tmp_path, visit):
    tab = visit(page_of(tmp_path, 250)).press("1", "f", "2", "l", "right", "right")
    tab.shows("flagged (1)").press("enter").shows("Row 2 of 250")
    tab.press("l", *"147", "enter").shows("Reply 147.").press("l", "ArrowDown", "enter")
    tab.shows("Row 148 of 250").shows("2 marked")


def test_outside_text_stays_text(tmp_path, visit):
    typed = (
        "</script><!-- <img src=x onerror=alert(1)> $data [a](https://a.example) "
        "![b](https://a.example/b.png) &lt;"
    )
    rows = [with_shown(row(1, f"{typed} \u202e\x1b", question=typed), **{"<b>x": typed})]
    tab = visit(page_of(tmp_path, rows, reader="<i>"))
    for key in ("m", "m", "l"):
        tab.press(key).shows(f"{typed} <U+202E><U+001B>").shows("<b>x").shows("Reader <i>")
        assert not tab.page.locator("img, a, i, #row b").count()


def test_the_policy_lets_nothing_in_or_out(tmp_path, visit):
    page = visit(page_of(tmp_path)).page
    broken = page.evaluate("""async () => {
        const broken = [];
        addEventListener("securitypolicyviolation", (e) => broken.push(e.effectiveDirective));
        new Image().src = URL.createObjectURL(new Blob());
        await fetch("data:,x").catch(() => {});
        try { document.body.innerHTML = "x" } catch {}
        await new Promise((done) => setTimeout(done, 200));
        return broken;
    }""")
    assert set(broken) == {"img-src", "connect-src", "require-trusted-types-for"}
    visit.unwanted.clear()


@pytest.mark.parametrize("damage", [lambda t: t[:-200], lambda t: t.replace("Reply 2", "Reply 9")])
def test_a_damaged_page_cannot_be_marked(tmp_path, visit, damage):
    path = page_of(tmp_path)
    path.write_text(damage(path.read_text()))
    assert visit(path, ready="text=changed or cut short").page.is_hidden("#app")


def test_conversations_pairs_and_markdown(tmp_path, visit):
    rows = [conversation(1, *(f"Turn {n}." for n in range(31)), response=CODE), pair(2, "A.", "B.")]
    tab = visit(page_of(tmp_path, rows)).shows("the turn to mark").shows("**sum**")
    playwright.expect(tab.page.get_by_text("Turn 30.")).to_be_in_viewport()
    tab.press("m")
    assert tab.page.locator("pre .keyword").all_inner_texts() == ["def", "return"]
    assert tab.page.inner_text(".response strong") == "sum"
    tab.press("1").shows("NEW RUBRIC: preference")
    left, right = (tab.page.locator(f".pane.{side}").bounding_box() for side in ("left", "right"))
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_a_vast_response_can_be_read_to_its_end(tmp_path, visit):
    response = f"First. {'word ' * 3_000_000}Last."
    page = visit(page_of(tmp_path, [row(1, response)])).press("m").page
    assert page.evaluate("document.querySelector('.response .body').textContent.length") == len(
        response
    )
    laid_out = "(pieces) => pieces.filter((piece) => piece.offsetHeight !== 1600).length"
    assert page.locator(".piece").evaluate_all(laid_out) < 5


def test_it_works_by_touch_at_360_pixels_and_every_control_has_a_name(tmp_path, visit):
    rows = [with_shown(row(1, "x" * 500), passages="Words. " * 200)]
    tab = visit(page_of(tmp_path, rows, {"myth": RAG}), width=360, has_touch=True, is_mobile=True)
    for name in ("No", "4", "off topic", "Go on"):
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360
        boxes = [each.bounding_box() for each in tab.page.locator("button:visible").all()]
        assert min(min(box["width"], box["height"]) for box in boxes) >= 44
        assert not re.search(
            r"(?m)- (button|group|progressbar):?$", tab.page.locator("body").aria_snapshot()
        )
        tab.page.get_by_role("button", name=name, exact=True).tap()
    assert tab.shows("Ready to hand in").standing()["t1"].answers["faults"] == ("off topic",)


def test_tab_and_enter_alone_can_mark(tmp_path, visit):
    tab = visit(page_of(tmp_path)).press("Tab", "Tab", "enter")
    assert tab.page.inner_text("[role=status]").startswith("Saved row 1: myth.")


def test_the_theme_follows_the_system_and_has_a_key(tmp_path, visit):
    tab = visit(page_of(tmp_path), color_scheme="dark")
    paper = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert int(tab.page.evaluate(paper)) < 50 < 200 < int(tab.press("t").page.evaluate(paper))


def test_the_same_key_twice_in_40_ms_marks_one_row(tmp_path, visit):
    tab = visit(page_of(tmp_path))
    keys, start = tab.page.context.new_cdp_session(tab.page), time.time() + 60
    for seconds, marked in ((0, "1 marked"), (0.04, "repeated too fast"), (0.2, "2 marked")):
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": "1", "timestamp": start + seconds}
            keys.send("Input.dispatchKeyEvent", event)
        tab.shows(marked)
    assert list(tab.standing()) == ["t1", "t2"]


def prompts_on_leaving(tab):
    leave = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    return tab.page.evaluate(leave)


def test_leaving_prompts_while_a_mark_is_in_no_saved_file(tmp_path, visit):
    path = page_of(tmp_path)
    tab = visit(path)
    assert not prompts_on_leaving(tab)
    assert prompts_on_leaving(tab.press("1"))
    assert prompts_on_leaving(visit(path, beside=tab))
    saved = tab.save()
    assert not prompts_on_leaving(tab)
    assert not prompts_on_leaving(visit(path, beside=tab))
    assert not prompts_on_leaving(visit(path).load(saved).shows("Loaded"))
    with tab.press("2").page.expect_event("dialog") as asked:
        tab.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    lasting = visit(path, script="navigator.storage.persisted = async () => true")
    assert not prompts_on_leaving(lasting.press("1"))


@pytest.mark.parametrize("leave", ["Escape", "Close", "reload"])
def test_a_note_is_kept_however_its_box_is_left(tmp_path, visit, leave):
    tab = visit(page_of(tmp_path)).press("n")
    tab.page.keyboard.type("half a th")
    if leave == "Escape":
        tab.press(leave)
    elif leave == "Close":
        tab.page.get_by_role("button", name=leave).click()
    else:
        tab.page.on("dialog", lambda asked: asked.accept())
        tab.page.reload()
    assert tab.shows("My note").standing()["t1"].note == "half a th"


def test_an_undo_takes_back_the_hand_in_and_outdates_the_file(study, cli, visit):
    tab = visit(study / "a.html").press(*("1", "5", "enter") * 2)
    whole = tab.save("enter")
    assert tab.page.is_hidden("#outdated")
    short = tab.press("u").shows("The saved file is out of date").save()
    assert tab.page.is_hidden("#outdated")
    assert read_marks_file(short).handed_in == 0
    assert "2 of 2 rows marked; handed in" in cli("collect", whole).out
    assert "1 of 2 rows marked; not handed in" in cli("collect", short).out
    assert "2 of 2 rows marked; handed in" in cli("collect", tab.press("enter").save()).out
