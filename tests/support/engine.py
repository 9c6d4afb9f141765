"""Requests for the engine, and naive references for its results."""

import random

import pytest
import torch

from benczechmark.engine.generation import Generation
from support.architectures import VOCABULARY


def draw_tokens(rng, min_length, max_length):
    return [rng.randrange(3, VOCABULARY) for _ in range(rng.randint(min_length, max_length))]


def create_requests(seed, scale=1):
    """Return blocks of shared shots, with duplicates and requests that are prefixes of others."""
    rng = random.Random(seed)
    description = draw_tokens(rng, 1, 6)
    requests = []
    for _ in range(2):
        shots = description + draw_tokens(rng, 20 * scale, 40 * scale)
        for _ in range(3):
            context = shots + draw_tokens(rng, 1, 15 * scale)
            requests += [(context, draw_tokens(rng, 1, 4)) for _ in range(3)]
    context, continuation = requests[0]
    requests += [
        (context, continuation),
        (context[:-2], context[-2:] + continuation),
        (context[:7], context[7:9]),
        ([5], [6]),
        ([1], draw_tokens(rng, 50, 60)),
    ]
    rng.shuffle(requests)
    return requests


def create_prompts(rng, scale=1):
    """Return prompts that share shots, with a duplicate and prefixes of another prompt."""
    description = draw_tokens(rng, 1, 6)
    prompts = [[5], draw_tokens(rng, 30, 40)]
    for _ in range(2):
        shots = description + draw_tokens(rng, 10 * scale, 30 * scale)
        prompts += [shots + draw_tokens(rng, 1, 9) for _ in range(3)]
    prompts += [prompts[2], prompts[2][:-2], prompts[2][:7]]
    rng.shuffle(prompts)
    return prompts


def never_stop(_):
    return False


def stop_often(token_ids):
    return token_ids[-1] % 7 == 0


@torch.no_grad()
def compute_naive_logits(module, token_ids):
    return module(input_ids=torch.tensor([token_ids], device=module.device)).logits[0]


def compute_naive_score(module, context, continuation):
    logits = compute_naive_logits(module, context + continuation[:-1])[-len(continuation) :]
    logprobs = logits.double().log_softmax(-1)[range(len(continuation)), continuation]
    return logprobs.sum().item(), logits.argmax(-1).tolist() == continuation


def generate_naively(module, generation):
    output = []
    while len(output) < generation.max_new_tokens:
        output.append(compute_naive_logits(module, generation.prompt + output)[-1].argmax().item())
        if generation.should_stop(output):
            break
    return output


def collect_scores(batches):
    """Return the scores in request order, and assert that each request has exactly one."""
    items = sorted(item for batch in batches for item in batch.items())
    assert [index for index, _ in items] == list(range(len(items)))
    return [score for _, score in items]


def collect_outputs(engine, generations):
    """Return the generated token ids, and assert that each generation finishes exactly once."""
    indices = [index for batch in engine.generate(generations) for index in batch]
    assert sorted(indices) == list(range(len(generations)))
    return [generation.output_token_ids for generation in generations]


def assert_naive_scores(engine, requests):
    scores = collect_scores(engine.score(requests))
    expected = [compute_naive_score(engine.model.module, *request) for request in requests]
    assert [s.logprob for s in scores] == pytest.approx([e[0] for e in expected], abs=1e-4)
    assert [s.is_greedy for s in scores] == [e[1] for e in expected]


def assert_naive_turns(engine, prompts):
    """Generate two turns, of which the second continues from the prefix cache."""
    with engine.keep_prefixes():
        for _ in range(2):
            generations = [Generation(prompt, 7, stop_often) for prompt in prompts]
            outputs = collect_outputs(engine, generations)
            assert outputs == [generate_naively(engine.model.module, g) for g in generations]
            prompts = [generation.token_ids for generation in generations]


def record_input_sizes(module):
    """Return a list that gets the number of input tokens of each forward pass of `module`."""
    sizes = []
    embeddings = module.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: sizes.append(inputs[0].numel()))
    return sizes
