"""`Soap` works wherever Adam does."""

import copy

import pytest
import torch

from tenpennies_env.training import Soap
from tenpennies_env.training.compute.threads import Threads


def test_soap_solves_a_badly_scaled_problem_that_adam_does_not():
    def final_error(optimizer):
        seeded = torch.Generator().manual_seed(0)
        turn = torch.linalg.qr(torch.randn(12, 12, generator=seeded))[0]
        truth = torch.randn(12, 12, generator=seeded)
        weight = torch.zeros(12, 12, requires_grad=True)
        stepper = optimizer([weight], betas=(0.9, 0.99))
        for step in range(500):
            inputs = torch.randn(64, 12, generator=seeded) * torch.logspace(0, -2, 12) @ turn
            stepper.param_groups[0]["lr"] = 0.05 * (1 - step / 500)
            stepper.zero_grad()
            (inputs @ (weight - truth)).square().mean().backward()
            stepper.step()
        return (weight - truth).square().mean().item()

    assert final_error(Soap) < final_error(torch.optim.Adam) / 10


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.complex64])
@pytest.mark.parametrize("shape", [(), (5,), (4, 3), (2, 3, 2, 2), (0, 3)])
def test_it_steps_saves_and_loads_any_weight(shape, dtype):
    def descend(weight, optimizer, steps):
        def closure():
            optimizer.zero_grad()
            (loss := (weight - 1).abs().square().sum()).backward()
            return loss

        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            return [optimizer.step(closure).item() for _ in range(steps)]

    weight = torch.zeros(shape, dtype=dtype, requires_grad=True)
    optimizer = Soap([weight], lr=torch.tensor(0.05))
    first = descend(weight, optimizer, 5)[0]
    twin = copy.deepcopy(weight)
    loaded = Soap([twin])
    loaded.load_state_dict(optimizer.state_dict())
    assert descend(twin, loaded, 40) == (losses := descend(weight, optimizer, 40))
    assert losses[-1] <= first / 2


def test_threads_take_the_same_steps():
    def weights_after(threads):
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.Linear(7, 2))
        optimizer = Soap(network.parameters(), weight_decay=0.1)
        optimizer._threads = Threads(threads)
        for _ in range(5):
            optimizer.zero_grad()
            network(torch.randn(8, 5)).square().sum().backward()
            optimizer.step()
        return torch.nn.utils.parameters_to_vector(network.parameters())

    assert torch.equal(weights_after(1), weights_after(3))
    assert torch.equal(weights_after(1), weights_after(6))


def test_no_step_is_huge_when_the_bases_turn():
    """Most units are off at any time, as after a ReLU."""
    seeded, weight = torch.Generator().manual_seed(0), torch.zeros(8, 8, requires_grad=True)
    optimizer, longest = Soap([weight], lr=1.0), 0.0
    for _ in range(200):
        is_on = torch.rand(2, 8, generator=seeded) < 0.2
        weight.grad = torch.outer(*torch.randn(2, 8, generator=seeded) * is_on)
        before = weight.detach().clone()
        optimizer.step()
        longest = max(longest, (weight - before).square().mean().sqrt().item())
    assert longest < 4
