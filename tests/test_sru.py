import pytest
import torch

from headcoref.network.recurrent import BiSRU
from headcoref.network.sru_scan import CellScan


def outputs_and_gradients(module, run, inputs, weights):
    inputs = inputs.clone().requires_grad_()
    outputs = run(inputs)
    return [outputs, *torch.autograd.grad((outputs * weights).sum(), [inputs, *module.parameters()])]


@pytest.mark.slow
@pytest.mark.parametrize("input_size", [10, 7], ids=["three matrices", "four matrices"])
def test_outputs_and_gradients_match_the_sru_package(input_size):
    import sru  # This compiles C++.

    torch.manual_seed(0)
    theirs = sru.SRU(input_size, 5, num_layers=2, bidirectional=True, rescale=False)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    ours, selected = BiSRU(input_size, 5, 2), BiSRU(input_size, 5, 2, use_package=True)
    for module in (ours, selected):
        module.load_state_dict(dict(theirs.named_parameters()))
    inputs, weights = torch.randn(3, 9, input_size), torch.randn(3, 9, 10)
    mask = torch.arange(9) < torch.tensor([[9], [4], [1]])

    expected = outputs_and_gradients(
        theirs, lambda x: theirs(x.transpose(0, 1), mask_pad=~mask.T)[0].transpose(0, 1), inputs, weights
    )
    assert all(tensor.abs().max() > 1e-3 for tensor in expected)
    for module in (ours, selected):
        found = outputs_and_gradients(module, lambda x, module=module: module(x, mask), inputs, weights)
        torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-4)


def test_the_scans_gradient_matches_finite_differences():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in [(6, 4), (6, 4), (4,)]]
    assert torch.autograd.gradcheck(CellScan.apply, inputs)
