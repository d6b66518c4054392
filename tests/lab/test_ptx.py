"""The kernel is assembled by the real ptxas, and its logic is run by a small interpreter."""

import itertools
import operator
import re
import subprocess

from bench import REPO, Case, material, unzip

KERNEL = REPO / "assets/matmul.ptx"
OPERATIONS = {
    **dict.fromkeys(["ld.param", "cvta.to", "mov"], lambda value: value),
    **dict.fromkeys(["mad.lo", "fma.rn"], lambda a, b, c: a * b + c),
    **dict.fromkeys(["mul.lo", "mul.wide"], operator.mul),
    **{"add": operator.add, "setp.ge": operator.ge, "setp.lt": operator.lt},
}


def run_thread(lines, names, memory):
    def value(word):
        return names[word] if word in names else int(word.removeprefix("0f"))

    position = 0
    while lines[position] != ["ret"]:
        instruction, *operands = lines[position]
        position += 1
        if instruction.startswith("@"):
            position = lines.index([operands[1] + ":"]) if names[instruction[1:]] else position
        elif instruction == "ld.global.f32":
            names[operands[0]] = memory[names[operands[1]]]
        elif instruction == "st.global.f32":
            memory[names[operands[0]]] = names[operands[1]]
        elif not instruction.startswith(".") and not instruction.endswith(":"):
            (operation,) = [
                work for start, work in OPERATIONS.items() if instruction.startswith(start)
            ]
            names[operands[0]] = operation(*map(value, operands[1:]))


class Kernel(Case):
    def test_ptxas_assembles_it(self):
        for release, gpus in (("cu11", (35, 75, 86, 90)), ("cu12", (50, 120))):
            ptxas = self.scratch / release
            unzip(
                material(f"nvidia_cuda_nvcc_{release}*linux*"),
                self.scratch,
                lambda n, r=release: n.endswith("/ptxas") and r,
            )
            ptxas.chmod(0o755)
            for gpu in gpus:
                cubin = self.scratch / f"{gpu}.cubin"
                subprocess.run(
                    [ptxas, f"-arch=sm_{gpu}", KERNEL, "-o", cubin], check=True, capture_output=True
                )
                self.assertIn(b"matmul", cubin.read_bytes())

    def test_it_multiplies_and_stays_inside_its_matrices(self):
        body = re.sub("//.*", "", KERNEL.read_text()).partition("{")[2]
        lines = [
            words for line in body.splitlines() if (words := re.findall(r"[^\s,;\[\]}]+", line))
        ]
        size, left, right, output = 3, 1000, 2000, 3000
        a, b = [1, 2, 3, -4, 5, 6, 7, 8, -9], [2, 0, 1, 3, -1, 4, 5, 6, 7]
        memory = {
            start + 4 * i: number
            for start, numbers in ((left, a), (right, b))
            for i, number in enumerate(numbers)
        }
        for threads in itertools.product(range(2), repeat=4):
            names = dict(zip(["%ctaid.x", "%ctaid.y", "%tid.x", "%tid.y"], threads))
            names |= {
                "%ntid.x": 2,
                "%ntid.y": 2,
                "left": left,
                "right": right,
                "output": output,
                "size": size,
            }
            run_thread(lines, names, memory)
        expected = [
            sum(a[row * 3 + k] * b[k * 3 + column] for k in range(3))
            for row in range(3)
            for column in range(3)
        ]
        self.assertEqual(
            [memory[address] for address in sorted(memory) if address >= output], expected
        )
