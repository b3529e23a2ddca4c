"""Train a chat model on whole conversations with TRL's GRPO, and then evaluate it.

pip install "trl>=1.20" "transformers>=5.27"
python text_grpo.py --model HuggingFaceTB/SmolLM2-135M-Instruct --steps 100
"""

import argparse
import functools
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from trl import GRPOConfig, GRPOTrainer

import tenpennies_env as tp

SHORT_GAME: dict[str, Any] = {"rounds": [6], "pennies": 1, "reshuffles": 1}
REPLY_TOKENS = 16
# Without these a small model repeats the prompt, so every game is lost and nothing is learned.
EXAMPLES = {
    "9D is on offer. Answer with one of these moves: draw, buy": "buy",
    "Answer with one of these moves: discard 4C, discard 9D, discard KS": "discard KS",
    "3H is on offer. Answer with one of these moves: pass, buy": "pass",
}


class Conversation:
    """Keeps the very tokens that were sampled, since those are what the trainer must score."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer, self.cache = model, tokenizer, DynamicCache()
        self.tokens: list[int] = []
        self.is_reply: list[int] = []

    def ask(self, prompt: str) -> str:
        self._add(self.tokenizer.encode(self._turn(prompt), add_special_tokens=False), 0)
        reply = self.model.generate(
            torch.tensor([self.tokens], device=self.model.device),
            attention_mask=torch.ones(1, len(self.tokens), device=self.model.device),
            cache=self.cache,
            max_new_tokens=REPLY_TOKENS,
            use_cache=True,
            do_sample=True,
            temperature=1.0,
            top_k=0,
            top_p=1.0,
        )[0, len(self.tokens) :].tolist()
        self._add(reply, 1)
        return str(self.tokenizer.decode(reply, skip_special_tokens=True))

    def _turn(self, prompt: str) -> str:
        """What the chat template puts between the last reply and the next."""
        messages = []
        for question, answer in ({"": "REPLY"} if self.tokens else EXAMPLES).items():
            messages += [
                {"role": "user", "content": question},
                {"role": "assistant", "content": answer},
            ]
        messages.append({"role": "user", "content": prompt})
        text: str = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        if not self.tokens:
            return text
        end = self.tokenizer.eos_token if self.tokens[-1] == self.tokenizer.eos_token_id else ""
        return text.partition("REPLY")[2].removeprefix(end)

    def _add(self, tokens: list[int], is_reply: int) -> None:
        self.tokens += tokens
        self.is_reply += [is_reply] * len(tokens)


def play(conversation: Conversation, seed: int, most_tokens: int) -> dict[str, Any]:
    """One game, as the trainer wants it. One that outgrows `most_tokens` is lost."""
    env = tp.TextEnv(2, "expert", retries=0, **SHORT_GAME)
    prompt, _ = env.reset(seed=seed)
    total, were_legal, is_over = 0.0, [], False
    while not is_over and len(conversation.tokens) < most_tokens:
        prompt, reward, is_over, _, info = env.step(conversation.ask(prompt))
        total += reward
        were_legal.append(not info["refused"])
    start = conversation.is_reply.index(1)
    return {
        "prompt_ids": conversation.tokens[:start],
        "completion_ids": conversation.tokens[start:],
        "env_mask": conversation.is_reply[start:],
        "outcomes": total if is_over else -1.0,
        "legal_shares": sum(were_legal) / len(were_legal),
    }


def rollout(seeds: list[str], trainer: GRPOTrainer, most_tokens: int) -> dict[str, Any]:
    """The trainer repeats each seed for a group, whose games so have one deal and opponent."""
    model, tokenizer = trainer.model.eval(), trainer.processing_class
    games = [play(Conversation(model, tokenizer), int(seed), most_tokens) for seed in seeds]
    model.train()
    return {key: [game[key] for game in games] for key in games[0]} | {"logprobs": None}


def outcome(outcomes: list[float], **_: Any) -> list[float]:
    return outcomes


def legal_share(legal_shares: list[float], **_: Any) -> list[float]:
    """It tells a group's games apart while the model still loses them all."""
    return legal_shares


class Player:
    """Gives the model `TextEnv`'s prompts in an evaluation, which makes one for each game."""

    def __init__(self, model: Any, tokenizer: Any, most_tokens: int) -> None:
        self.begin = functools.partial(Conversation, model, tokenizer)
        self.most_tokens, self.events_told = most_tokens, 0

    def choose(self, view: tp.View) -> str:
        if len(view.moves) == 1:
            return view.moves[0]
        if self.events_told and len(self.conversation.tokens) < self.most_tokens:
            prompt = view.text(since=self.events_told)
        else:
            self.conversation: Conversation = self.begin()
            prompt = f"{tp.rules_text(view.options)}\n\n{view.text()}"
        self.events_told = len(view.events)
        return self.conversation.ask(prompt)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=100, help="each plays one group")
    parser.add_argument("--group", type=int, default=8, help="games of one deal")
    parser.add_argument("--tokens", type=int, default=6000, help="of a conversation")
    parser.add_argument("--games", type=int, default=20, help="of the evaluation")
    parser.add_argument("--out", default="runs/text_grpo")
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.float32)
    if arguments.steps:
        settings = GRPOConfig(
            arguments.out,
            max_steps=arguments.steps,
            num_generations=arguments.group,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=arguments.group,
            learning_rate=1e-5,
            logging_steps=1,
            bf16=torch.cuda.is_available(),
        )
        rewards: list[Any] = [outcome, legal_share]
        trainer = GRPOTrainer(
            model,
            reward_funcs=rewards,
            args=settings,
            train_dataset=Dataset.from_dict({"prompt": [*map(str, range(arguments.steps))]}),
            processing_class=tokenizer,
            rollout_func=functools.partial(rollout, most_tokens=arguments.tokens),
        )
        trainer.train()
        trainer.save_model()
    if arguments.games:
        player = functools.partial(Player, model.eval(), tokenizer, arguments.tokens)
        print(
            tp.evaluate(player, "expert", games=arguments.games, on_illegal="random", **SHORT_GAME)
        )


if __name__ == "__main__":
    main()
