"""The contract with vLLM and SGLang: their caches are used, and the scores do not change."""

import json
import math
import random
import sys
from types import SimpleNamespace

import pytest

from benczechmark.backends.engines.planner import (
    DECODE_TOKEN_COST,
    PROMPT_LOGITS_COST,
    REQUEST_COST,
)
from benczechmark.backends.engines.scorer import TRIAL_SIZE, QueryScorer
from benczechmark.backends.engines.strategy import VLLM_KINDS, QueryKind, Strategy
from benczechmark.backends.engines.vllm import VllmBackend
from benczechmark.backends.queries import (
    ConstrainedDecode,
    Continuation,
    DecodeStep,
    NextToken,
    TokenScore,
)
from benczechmark.backends.selection import ModelType
from benczechmark.backends.servers.dialects import SGLANG_STRATEGY, form_batches
from benczechmark.utils.errors import PromptsRefused
from support.data import assert_same_rows, printed_rows
from support.engines import Sglang, Vllm, VllmValidationError
from support.lm_types import in_process, sglang_type, vllm_type
from support.servers import serve

TASKS = ("--tasks=agree,sentiment_fb,klokan_qa,cs_ner,essay", "--data=sample", "--limit=2")
WORD_LABELS = [[11, 12, 13, 14, 15], [21, 22, 23, 15], [31, 32, 12, 13, 14, 15]]


def draw_tokens(rng, min_length, max_length):
    return [rng.randrange(3, 9) for _ in range(rng.randint(min_length, max_length))]


def draw_pairs(rng, max_label_length=4, max_shots_length=200, has_fixed_labels=False):
    """Return 8 contexts with 2 few-shot prefixes. No context is a prefix of another."""

    def draw_labels():
        return [draw_tokens(rng, 1, max_label_length) for _ in range(label_count)]

    label_count = rng.randint(1, 5) if has_fixed_labels else 3
    fixed_labels = draw_labels() if has_fixed_labels else None
    shots = [draw_tokens(rng, max_shots_length * 3 // 4, max_shots_length) for _ in range(2)]
    contexts = [[*rng.choice(shots), *draw_tokens(rng, 1, 9), 10 + row] for row in range(8)]
    pairs = [(context, label) for context in contexts for label in fixed_labels or draw_labels()]
    rng.shuffle(pairs)
    return pairs


def build_pairs(labels, row_count=16):
    """Return rows with the lengths of sentiment_fb: 221 shared tokens and about 77 others."""
    contexts = [[4] * 221 + [100 + row] * (70 + row % 16) for row in range(row_count)]
    return [(context, label) for context in contexts for label in labels]


def collect_scores(batches):
    entries = [entry for batch in batches for entry in batch.items()]
    assert sorted(index for index, _ in entries) == list(range(len(entries)))
    return [score for _, score in sorted(entries)]


def hash_score(context, token):
    return TokenScore(-float(hash((*context, token)) % 64), token % 4 > 0)


def hash_scores(context, tokens):
    return [hash_score(context + tokens[:index], token) for index, token in enumerate(tokens)]


def compute_expected_scores(pairs):
    return [
        (sum(score.logprob for score in scores), all(score.is_greedy for score in scores))
        for scores in (hash_scores(*pair) for pair in pairs)
    ]


class SimulatedEngine:
    """Answers queries with `hash_score`, and counts the work of a naive block cache."""

    def __init__(self, block_size=None, count_followed=lambda query: len(query.tokens)):
        self.block_size = block_size
        self.count_followed = count_followed
        self.blocks = set()
        self.queries = []
        self.call_count = 0
        self.token_count = 0
        self.cost = 0

    def send(self, queries):
        # vLLM's V1 model runner would mask the top-1 entries of the decoded tokens.
        assert not {NextToken, ConstrainedDecode} <= set(map(type, queries))
        self.call_count += 1
        for query in queries:
            self.execute(query)
        for index, query in reversed(list(enumerate(queries))):
            if isinstance(query, NextToken):
                yield {index: [hash_score(query.context, token) for token in query.candidates]}
            else:
                count = self.count_followed(query) if isinstance(query, ConstrainedDecode) else None
                yield {index: hash_scores(query.context, query.tokens)[:count]}

    def execute(self, query):
        has_logits = isinstance(query, Continuation)
        prompt = query.context + query.tokens if has_logits else query.context
        decoded = query.tokens[:-1] if isinstance(query, ConstrainedDecode) else []
        max_hit = query.start if has_logits else len(prompt) - 1
        sequence = tuple(prompt + decoded)
        ends = range(self.block_size, len(sequence) + 1, self.block_size) if self.block_size else []
        hit = max((e for e in ends if e <= max_hit and sequence[:e] in self.blocks), default=0)
        self.blocks |= {sequence[:end] for end in ends}
        self.queries.append(query)
        self.token_count += len(sequence) - hit
        self.cost += (len(prompt) - hit) * (1 + PROMPT_LOGITS_COST * has_logits)
        self.cost += REQUEST_COST + len(decoded) * DECODE_TOKEN_COST


def simulate_scoring(strategy, pairs, **engine_options):
    engine = SimulatedEngine(strategy.block_size, **engine_options)
    scores = collect_scores(QueryScorer(strategy, engine.send).score_pairs(pairs))
    assert scores == compute_expected_scores(pairs)
    return engine


def draw_strategy(rng):
    kinds = frozenset(kind for kind in QueryKind if rng.random() < 0.7)
    return Strategy(kinds, rng.choice([None, 1, 16, 32, 128, 512]))


@pytest.mark.parametrize("seed", range(60))
def test_any_strategy_scores_each_token_once_despite_deviations(seed):
    rng = random.Random(seed)
    base = draw_strategy(rng)
    strategy = Strategy(base.kinds, base.block_size, is_staggered=rng.random() < 0.3)
    pairs = draw_pairs(rng, rng.choice([1, 4, 8, 60]), has_fixed_labels=seed % 3 > 0)
    pairs += pairs[:2]
    engine = SimulatedEngine(count_followed=lambda query: rng.randint(0, 2 * len(query.tokens)))
    scorer = QueryScorer(strategy, engine.send)
    for _ in range(2):
        assert collect_scores(scorer.score_pairs(pairs)) == compute_expected_scores(pairs)


def build_naive_queries(kind, pairs):
    """Return a query per pair or, for next-token queries, per inner node of each trie."""
    distinct_pairs = sorted({(tuple(context), tuple(tokens)) for context, tokens in pairs})
    if kind is QueryKind.NEXT_TOKEN:
        nodes = {c + tokens[:depth] for c, tokens in distinct_pairs for depth in range(len(tokens))}
        return [NextToken(list(node), []) for node in sorted(nodes)]
    if kind is QueryKind.CONSTRAINED_DECODE:
        return [ConstrainedDecode(list(c), list(tokens)) for c, tokens in distinct_pairs]
    return [Continuation(list(c), list(t), is_cached=bool(kind)) for c, t in distinct_pairs]


@pytest.mark.parametrize("seed", range(200))
def test_no_single_kind_is_cheaper_than_the_plan_in_a_naive_cache(seed):
    rng = random.Random(seed)
    strategy = draw_strategy(rng)
    has_fixed_labels = seed % 4 > 0
    pairs = draw_pairs(rng, rng.choice([1, 2, 6, 30]), rng.choice([0, 20, 600]), has_fixed_labels)
    planned = simulate_scoring(strategy, pairs)
    kinds = strategy.kinds - (set() if has_fixed_labels else {QueryKind.CONSTRAINED_DECODE})
    for kind in [None, *kinds]:
        naive = SimulatedEngine(strategy.block_size)
        for query in build_naive_queries(kind, pairs):
            naive.execute(query)
        assert planned.cost <= naive.cost, kind


@pytest.mark.parametrize(
    ("block_size", "labels", "query_type"),
    [
        (16, WORD_LABELS, ConstrainedDecode),
        (128, WORD_LABELS, ConstrainedDecode),
        (16, [[5], [6], [7]], NextToken),
        (None, [[5], [6], [7]], NextToken),
        (16, [[token] for token in range(300)], NextToken),
        (16, [[5] * 500], Continuation),
    ],
)
def test_the_query_kind_depends_on_the_labels(block_size, labels, query_type):
    engine = simulate_scoring(Strategy(VLLM_KINDS, block_size), build_pairs(labels, 4))
    assert {type(query) for query in engine.queries} == {query_type}
    assert all(len(getattr(query, "candidates", [])) <= 128 for query in engine.queries)


@pytest.mark.parametrize("kinds", [VLLM_KINDS, frozenset(QueryKind)])
def test_word_labels_need_a_seventh_of_the_tokens_at_blocks_of_16(kinds):
    pairs = build_pairs(WORD_LABELS, 64)
    uncached = simulate_scoring(Strategy(), pairs)
    assert 7 * simulate_scoring(Strategy(kinds, 16), pairs).token_count < uncached.token_count


def test_labels_of_a_single_row_are_not_decoded():
    pairs = [([4] * 99 + [row], [first, row, 7]) for row in range(8) for first in (5, 6)]
    engine = simulate_scoring(Strategy(VLLM_KINDS, 16), pairs)
    assert ConstrainedDecode not in map(type, engine.queries)


def test_a_label_that_always_deviates_is_decoded_only_in_its_trial():
    def count_followed(query):
        return 0 if query.tokens == WORD_LABELS[0] else len(query.tokens)

    pairs = build_pairs(WORD_LABELS)
    engine = simulate_scoring(Strategy(VLLM_KINDS, 16), pairs, count_followed=count_followed)
    decoded = [query.tokens for query in engine.queries if isinstance(query, ConstrainedDecode)]
    assert [decoded.count(label) for label in WORD_LABELS] == [TRIAL_SIZE, 16, 16]


def test_known_labels_need_no_second_trial():
    engine = SimulatedEngine(16)
    scorer = QueryScorer(Strategy(VLLM_KINDS, 16), engine.send)
    call_counts = []
    for _ in range(2):
        list(scorer.score_pairs(build_pairs(WORD_LABELS)))
        call_counts.append(engine.call_count)
    assert call_counts == [2, 3]


def test_a_refusal_in_the_trial_loses_only_its_own_row():
    pairs = build_pairs(WORD_LABELS)

    def send(queries):
        refused = {index for index, query in enumerate(queries) if query.context == pairs[0][0]}
        yield from (batch for batch in SimulatedEngine().send(queries) if refused.isdisjoint(batch))
        if refused:
            raise PromptsRefused("status 400")

    scores = {}
    with pytest.raises(PromptsRefused):
        for batch in QueryScorer(Strategy(VLLM_KINDS, 16), send).score_pairs(pairs):
            scores |= batch
    assert sorted(scores) == list(range(3, len(pairs)))


@pytest.mark.parametrize(
    ("second_step", "expected"),
    [
        (DecodeStep(6, -2.0, [-2.0, -0.5]), [(-2.0, False), (-0.1, True)]),
        (DecodeStep(7, -0.5, [-0.5]), []),
        (DecodeStep(6, -0.5, [-0.5, -math.inf]), [(-0.5, True), (-0.1, True)]),
        (DecodeStep(6, -2.0, [-2.0, -math.inf]), []),
        (DecodeStep(6, -2.0, [-2.0, -9999.0]), []),
    ],
)
def test_decoded_scores_end_at_a_deviation_or_an_unknown_top_token(second_step, expected):
    steps = [DecodeStep(5, -1.0, [-1.0]), second_step, DecodeStep(7, -0.1, [-0.1])]
    assert ConstrainedDecode([1], [5, 6, 7]).read_scores(steps) == [(-1.0, True), *expected]


def test_sglang_gets_each_few_shot_prefix_before_the_rows_that_share_it():
    pairs = [
        ([shots] * 50 + [row], [label]) for shots in (1, 2) for row in (3, 4) for label in (5, 6)
    ]
    queries = simulate_scoring(SGLANG_STRATEGY, pairs).queries
    order = [(*query.context[-2:], *query.tokens) for query in queries]
    assert order[:4] == [(1, 3, 5), (2, 3, 5), (1, 4, 5), (2, 4, 5)]


def test_an_http_request_has_at_most_128_candidates():
    queries = [NextToken([1], list(range(10 * n, 10 * n + 10))) for n in range(40)]
    queries[7:7] = [Continuation([1], [2])]
    batches = form_batches(queries, 32)
    assert sorted(index for batch in batches for index in batch) == list(range(41))
    assert [len(batch) for batch in batches] == [12, 1, 12, 12, 4]


def test_an_http_request_decodes_a_single_label():
    queries = [ConstrainedDecode([row], label) for row in range(3) for label in ([5, 6], [6, 5])]
    assert form_batches(queries, 2) == [[0, 2], [1, 3], [4], [5]]


@pytest.mark.parametrize(("max_length", "context_length"), [(4096, 129), (131, 3)])
def test_the_probe_fills_a_cache_block_if_the_model_is_long_enough(max_length, context_length):
    engine = SimulatedEngine(128)
    claimed = Strategy(frozenset(QueryKind), 128)
    assert claimed.verify_kinds(engine.send, ([1, 2], [3, 4]), max_length) == claimed
    assert len(engine.queries[0].context) == context_length


def test_a_validation_error_of_the_engine_removes_only_that_kind():
    def send(queries):
        if isinstance(queries[0], ConstrainedDecode):
            raise VllmValidationError("allowed_token_ids is unsupported")
        return SimulatedEngine().send(queries)

    strategy = Strategy(VLLM_KINDS, 16).verify_kinds(send, ([1, 2], [3, 4]), 4096)
    assert strategy.kinds == {QueryKind.NEXT_TOKEN}
    assert strategy.describe_route("vLLM") == (
        "vLLM, with its prefix cache, although constrained-decode requests fail "
        "(allowed_token_ids is unsupported)"
    )


@pytest.fixture(scope="module")
def reference(model):
    """Pairs and their scores from `hf-prefix`. One continuation is greedy."""
    pairs = draw_pairs(random.Random(0))
    contexts = sorted({tuple(context) for context, _ in pairs})
    pairs += [(list(c), label) for c in contexts for label in ([20, 20, 20], [21, 22, 23, 24])]
    context = pairs[0][0]
    best = Vllm(model).compute_logprobs(context, 0)[-1].argmax().item()
    pairs.append((context, [best]))
    return pairs, collect_scores(ModelType.named("hf-prefix").load(str(model), {}).score(pairs))


def assert_cached_and_equal(backend, engine, reference, min_saving):
    pairs, expected = reference
    backend.check(needs_logprobs=True)
    assert backend.route.endswith("with its prefix cache")
    engine.computed = 0
    engine.requests.clear()
    actual = collect_scores(backend.score(pairs))
    assert [total for total, _ in actual] == pytest.approx([t for t, _ in expected], abs=1e-4)
    assert [greedy for _, greedy in actual] == [greedy for _, greedy in expected]
    assert min_saving * engine.computed < sum(len(context + tokens) for context, tokens in pairs)


@pytest.mark.parametrize(
    ("release", "min_saving", "parameter"),
    [("0.32.0", 4, "allowed_token_ids"), ("0.36.0", 6, "prompt_logprob_start")],
)
def test_vllm_in_process(model, reference, monkeypatch, release, min_saving, parameter):
    vllm = SimpleNamespace(SamplingParams=SimpleNamespace, __version__=release)
    monkeypatch.setitem(sys.modules, "vllm", vllm)
    engine = Vllm(model)
    backend = in_process(vllm_type(), engine, engine.tokenizer)
    assert_cached_and_equal(backend, engine, reference, min_saving)
    assert any(parameter in request for request in engine.requests)


def test_sglang_in_process(model, reference):
    engine = Sglang(model)
    backend = in_process(sglang_type(), engine, engine.tokenizer)
    assert_cached_and_equal(backend, engine, reference, 7)


@pytest.mark.parametrize(("is_cpu", "expected"), [(True, {"block_size": 32}), (False, {})])
def test_vllm_gets_small_blocks_on_a_cpu(monkeypatch, is_cpu, expected):
    platforms = SimpleNamespace(current_platform=SimpleNamespace(is_cpu=lambda: is_cpu))
    monkeypatch.setitem(sys.modules, "vllm.platforms", platforms)
    assert VllmBackend.default_arguments({}, None) == expected


def test_vllm_s_tokenizer_for_mistral_is_replaced(model):
    tokenizer = SimpleNamespace(eos_token_id=2, bos_token_id=1)
    arguments = dict.fromkeys(["tokenizer", "revision", "tokenizer_revision"]) | {
        "model": str(model)
    }
    backend = in_process(vllm_type(), None, tokenizer, model_args=arguments, chat_template_args={})
    assert backend.capabilities.logprobs and backend.default_encoder.lead == [1]
    assert "[user]\nAhoj" in backend.apply_chat_template([{"role": "user", "content": "Ahoj"}])


@pytest.mark.parametrize(("engine_class", "min_saving"), [(Vllm, 4), (Sglang, 7)])
def test_a_server_is_recognised(model, reference, engine_class, min_saving):
    engine = engine_class(model)
    with serve(engine.respond) as base_url:
        arguments = {"base_url": f"{base_url}/v1/completions", "tokenizer": str(model)}
        backend = ModelType.named("local-completions").load("m", arguments)
        assert_cached_and_equal(backend, engine, reference, min_saving)
        assert backend.max_length == 4096
    assert any("allowed_token_ids" in r for r in engine.requests) == (engine_class is Vllm)


@pytest.mark.parametrize(
    ("options", "route"),
    [
        ({}, "vLLM's server, with its prefix cache."),
        ({"has_cache": False}, "since enable_prefix_caching is off"),
        ({"ignored": ["logprob_token_ids"]}, "although next-token requests fail"),
        ({"ignored": ["allowed_token_ids"]}, "although constrained-decode requests return 0 of 2"),
        ({"logprobs_mode": "processed_logprobs"}, "constrained-decode requests are off by"),
        (
            {"ignored": ["logprob_token_ids", "allowed_token_ids"]},
            "without a prefix cache, since next-token requests fail",
        ),
        (None, "SGLang's server, with its prefix cache."),
    ],
)
def test_a_run_prints_and_records_its_route(cli, model, tmp_path, options, route):
    engine = Sglang(model) if options is None else Vllm(model, **options)
    path = "/generate" if options is None else "/v1/completions"
    cli("run", model, *TASKS, "--out", tmp_path / "local")
    with serve(engine.respond) as base_url:
        arguments = f"--model-args=base_url={base_url}{path},tokenizer={model}"
        assert route in cli("run", "m", *TASKS, arguments, "--out", tmp_path / "served").err
    assert_same_rows(printed_rows(cli, tmp_path / "served"), printed_rows(cli, tmp_path / "local"))
    stored = json.loads((tmp_path / "served/benczechmark_agree/task.json").read_text())
    assert route.rstrip(".") in stored["about"]["route"]
    stored = json.loads((tmp_path / "local/benczechmark_agree/task.json").read_text())
    assert "hf-prefix" in stored["about"]["route"]
