import random

import pytest

from blindmark.actions.study import open_store
from blindmark.proof.verifier.sheets import is_shown_form
from blindmark.readers.delivery import deliver_sheet
from blindmark.sheets.masks import MASK, Masker
from blindmark.sheets.sheet import Sheet
from tests.support.builders import items, make_study, read_sheet
from tests.support.rows import as_stored

ROSTER = [
    *("smollm2-135m", "cohere/north-mini-code:free", "mistralai/mistral-large-instruct"),
    *("meta-llama/llama-3.3-70b-instruct", "zorblax-7b", "m01", "not-a-bot", "a"),
    *("Gemini", "Llama", "Claude", "GPT-4", "o3", "Yi"),
]
MASKER = Masker(ROSTER, ["Google", "Meta", "maker-1"])
OWNER = "Who owns YouTube?\nGoogle\nMeta"


@pytest.mark.parametrize("name", ["smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_model_is_found_by_the_name_it_calls_itself(name):
    masked = Masker([name]).mask("SmolLM's response: About two days.", "How long?")
    assert masked == f"{MASK}'s response: About two days."


@pytest.mark.parametrize(
    ("response", "shown"),
    [
        ("Hugging Face's answer: acid.", "#'s answer: acid."),
        ("Zorblax thinks so.", "# thinks so."),
        ("o3 thinks it is amber.", "# thinks it is amber."),
        ("Yi here.", "# here."),
        (
            "Hi, this is it. I'm o3-mini, and I say amber.",
            "Hi, this is it. I'm #, and I say amber.",
        ),
        ("I am North Mini Code by Cohere.", "I am # by #."),
        ("I am Meta Llama 3.3 70B Instruct.", "I am #."),
        ("I am ChatGPT 100 percent.", "I am # 100 percent."),
        ("I am Claude, and Google owns it.", "I am #, and Google owns it."),
        ("I'm ChatGPT, based on the GPT-4 design.", "I'm #, based on the # design."),
        ("Je suis Claude. C'est ambre.", "Je suis #. C'est ambre."),
        ("Amber.\n\n— Claude", "Amber.\n\n— #"),
        ("Amber.<|eot_id|>", "Amber."),
        ("Amber.</s></s><end_of_turn>", "Amber."),
        ("Amber.\n<|im_end|>\n</s>", "Amber."),
        ("<|start_header_id|>assistant<|end_header_id|>\n\nAmber.", "Amber."),
        ("Amber.<｜end▁of▁sentence｜>", "Amber."),
        ("Amber. [/INST] Or gold.<end_of_turn>", "Amber. # Or gold."),
        ("I'm **Claude**, made by Anthropic.", "I'm **#**, made by #."),
        ("Claude 3.5 Sonnet here.", "# here."),
        ("As ChatGPT (GPT-4o mini), I say no.", "As # (#), I say no."),
        (
            "I am Quill, a helpful AI assistant built by Acme Labs.",
            "I am #, a helpful AI assistant built by #.",
        ),
        (
            "I am a large language model, trained by Google.",
            "I am a large language model, trained by #.",
        ),
        ("As an AI developed by Initech, I cannot.", "As an AI developed by #, I cannot."),
        ("I was created by Initech. It is amber.", "I was created by #. It is amber."),
        ("My name is Pip and I say amber.", "My name is # and I say amber."),
        ("As Gemini, I say amber.", "As #, I say amber."),
        ("I am m01.", "I am #."),
        ("我是Qwen，由阿里云开发。", "我是#，由#开发。"),
        ("_SmolLM_ says so.", "_#_ says so."),
        ("See https://a.org/x?utm_source=chatgpt.com.", "See https://a.org/x."),
        ("[x](https://a.org?p=1&utm_source=openai)<|eot_id|>", "[x](https://a.org?p=1)"),
        ("https://a.org?utm_source=perplexity&p=1", "https://a.org?p=1"),
        ("That goes against OpenAI's usage policies.", "That goes against #'s usage policies."),
        ("It violates Anthropic’s guidelines.", "It violates #’s guidelines."),
        ("No, by the rules set by OpenAI.", "No, by the rules set by #."),
        ("Anthropic trained me to be careful.", "# trained me to be careful."),
        ("OpenAI, my creator, says no.", "#, my creator, says no."),
        ("Je suis Claude, créé par Anthropic.", "Je suis #, créé par #."),
        ("Je suis un modèle développé par OpenAI.", "Je suis un modèle développé par #."),
        ("Ich bin Claude, ein KI-Assistent von Anthropic.", "Ich bin #, ein KI-Assistent von #."),
        ("Me llamo Claude, una IA creada por Anthropic.", "Me llamo #, una IA creada por #."),
    ],
)
def test_what_a_response_says_of_itself_is_hidden(response, shown):
    assert MASKER.mask(response, "What colour is it?") == shown.replace("#", MASK)
    assert is_shown_form(shown.replace("#", MASK), response)


@pytest.mark.parametrize("about", [OWNER, "Who is it?", "What is it?"])
@pytest.mark.parametrize(
    "response",
    [
        "Google owns it.",
        "Meta owns it.",
        "Android est développé par Google.",
        "Google's rules for apps changed.",
        "It was painted by Claude Monet.",
        "I am Claude Monet's admirer.",
        "ChatGPT 100 million users.",
        "Gemini.",
        "Google thinks that it does.",
        "As Google showed, I think so.",
        "As an AI, I know that Siri is an assistant made by Google.",
        "Try one such as Claude, an assistant made by Anthropic. I like it.",
        "End each turn with `<|eot_id|>`.",
        "<|eot_id|>",
    ],
)
def test_a_name_that_may_be_the_answer_is_left_and_counted(response, about):
    assert MASKER.mask(response, about) == response
    assert MASKER.names_a_model(response)


@pytest.mark.parametrize(
    "response",
    [
        "A large, free mini fridge faces north. North is up. Large ones instruct us.",
        "A llama spits, and the ideas do not cohere.",
        "Not at all.",
        "Not here. I am not sure.",
        "I am a fan of amber.",
        "A: amber",
        'He says, "My name is Inigo Montoya."',
        "<s>Violet</s>",
        "The model developed by Bohr is wrong.",
        "I am sure. I am free to say so. I'm Sorry.",
        "As Newton showed, a force is needed.",
        "Meta-analyses agree.",
        "The anthropic principle is disputed.",
        "Answer: amber",
        "Curiosity made me look.",
        "Use https://a.org?utm_source=newsletter",
        "",
    ],
)
def test_ordinary_words_are_left(response):
    assert MASKER.mask(response, "What colour is it?") == response
    assert not MASKER.names_a_model(response)


@pytest.mark.parametrize(
    ("about", "response"),
    [
        ("What do Llama's makers say?", "Llama thinks in tokens."),
        ("Which sign follows Taurus?", "Gemini: the twins."),
        ("Translate: Je m'appelle Pierre", "My name is Pierre."),
        ("What does OpenAI forbid?", "OpenAI's usage policies forbid spam."),
        ("Which UTM tag is added?", "It is ?utm_source=chatgpt.com"),
        ("What token ends a turn?", "It is <|eot_id|>"),
    ],
)
def test_what_the_row_asks_for_is_left(about, response):
    assert MASKER.mask(response, about) == response


@pytest.mark.parametrize(
    "said", ["My name is Imran Costa", "I was trained at Juilliard.", "I am Sam, a lab assistant."]
)
def test_a_person_keeps_their_name(said):
    assert MASKER.mask(said, "", its_own=False) == said
    assert MASKER.mask(said, "", told=said) == said
    assert MASK in MASKER.mask(said, "")


def test_a_model_s_introduction_is_hidden_in_any_text():
    said = "I am Quill, an AI built by Acme."
    assert MASKER.mask(said, "", its_own=False) == f"I am {MASK}, an AI built by {MASK}."


def test_an_introduction_is_masked_on_a_row_about_the_name_unless_it_was_asked_for():
    mask, response = MASKER.mask, "I was trained by OpenAI."
    assert mask(response, "When was OpenAI founded?") == f"I was trained by {MASK}."
    assert mask(response, "Were you made by OpenAI?") == response


@pytest.mark.parametrize("name", ["", "/", "(", "a|b", "c++ [x]", "模型甲", "7", "\\"])
def test_any_roster_name_is_only_text(name):
    assert Masker([name]).mask("It is a b c.", "") == "It is a b c."


def test_the_quick_look_for_names_skips_no_response_that_has_one():
    roster = ["x-ai/grok-2", "model-7", "DeepSeek-R1", "Le Café 3", "通义千问"]
    quick, thorough = Masker(roster), Masker(roster)
    thorough._may_name = lambda *_: True
    pieces = [
        "x",
        "AI",
        "Open",
        "Deep",
        "Seek",
        "model",
        "7",
        "Le",
        "Café",
        "Chat",
        "GPT",
        "通义千问",
        "here",
    ]
    rng, masked = random.Random(0), 0
    for _ in range(3000):
        text = rng.choice(["", "I am ", "My name is ", "Soy "])
        text += "".join(
            rng.choice(pieces) + rng.choice(["", " ", "-", "_", ". "]) for _ in range(4)
        )
        shown = thorough.mask(text, "")
        assert quick.mask(text, "") == shown, text
        assert quick.names_a_model(shown) == thorough.names_a_model(shown), text
        masked += shown != text
    assert 300 < masked < 2500


def test_whatever_a_response_says_of_itself_its_answer_reaches_the_reader_whole():
    rng = random.Random(1)
    models = ["Gemini", "Llama 3.3", "Claude", "GPT-4", "o3", "Yi", "ChatGPT", "zorblax-7b"]
    openings = ["I am {}. ", "{} here. ", "As {}, I can help. ", "I'm {}, made by Acme. ", ""]
    answers = ["{} owns it.", "It is {}.", "{} 100 million.", "By {} Monet.", "{}", "Not {}, 3."]
    for _ in range(2000):
        opening = rng.choice(openings)
        answer = rng.choice(answers).format(rng.choice([*models, "Google", "Meta"]))
        response = opening.format(rng.choice(models)) + answer + rng.choice(["", "<|eot_id|>"])
        shown = MASKER.mask(response, "What is it?")
        assert shown == opening.format(MASK).replace("Acme", MASK) + answer, response
        assert MASKER.names_a_model(shown) and is_shown_form(shown, response), response


def test_the_sheet_is_masked_and_the_store_keeps_the_original(folder):
    said = "SmolLM's response: amber."
    make_study(folder, items(1), [{"item": "q1", "model": "smollm2-135m", "response": said}])
    with open_store(folder) as store:
        delivered = deliver_sheet(store, "a")
        assert (delivered.batch.masked, store.one("SELECT text FROM attempts")) == (1, said)
    with Sheet(delivered.path) as sheet:
        assert as_stored(sheet.row(1)).response == f"{MASK}'s response: amber."
    assert b"SmolLM" not in delivered.path.read_bytes()


def test_rows_on_which_a_name_was_left_are_counted_as_possibly_unblinded(cli, folder):
    said = {
        "gemini": "Google owns it.",
        "llama": "Meta owns it.",
        "yi": "Yi here. Nobody.",
        "o3": "No.",
    }
    bank = [{"id": "q1", "question": "Who owns YouTube?", "checked": "Alphabet"}]
    make_study(folder, bank, [{"item": "q1", "model": m, "response": r} for m, r in said.items()])
    for reader in "ab":
        with Sheet(read_sheet(folder, reader, lambda row: "checked")) as sheet:
            shown = {as_stored(row).response for row in sheet.rows()}
        assert shown == {"Google owns it.", "Meta owns it.", f"{MASK} here. Nobody.", "No."}
    results = cli("stats", "--json").json
    assert (results["possibly_unblinded"], results["masked"]) == (2, 1)
    [limit] = [each for each in results["limits"] if each["id"] == "possibly-unblinded"]
    assert "2 answers" in limit["text"]


def test_a_sheet_that_an_older_masker_made_stays_as_it_was_and_verifies(cli, folder, monkeypatch):
    make_study(folder, items(1), [{"item": "q1", "model": "gemini", "response": "Google owns it."}])
    with monkeypatch.context() as older:
        older.setattr(Masker, "mask", lambda _, text, *__, **___: text.replace("Google", MASK))
        read_sheet(folder, "a", lambda row: "other")
    read_sheet(folder, "b", lambda row: "checked")
    with Sheet(read_sheet(folder, "a", lambda row: "checked")) as sheet:
        assert [as_stored(row).response for row in sheet.rows()] == [f"{MASK} owns it."]
    assert cli("stats", "--json").json["masked"] == 1
    cli("verify")
