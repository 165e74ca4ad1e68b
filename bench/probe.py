"""How often the search names exactly the bad nodes, and what it costs as the cluster grows."""

import time

from tests.probe.simulation import Simulation, named, names, noisy_cluster

RUNS = {16: 20, 128: 20, 1024: 100, 10_000: 2}


def run():
    print("\nprobe, simulated: up to 5% of nodes at 10-65% of the rate; 3% noise; 1% of measurements disturbed")
    print(f"  {'nodes':>7}{'exact':>10}{'missed':>8}{'false':>7}{'rounds':>8}{'trials/node':>13}{'CPU s/run':>11}")
    for count, runs in RUNS.items():
        exact = missed = false = rounds = trials = 0
        start = time.process_time()
        for seed in range(runs):
            bad, answer = noisy_cluster(count, max(1 / count, 0.01 * (seed % 5 + 1)) if runs > 2 else 0.05, seed)
            simulation = Simulation("bandwidth", names(count), answer)
            accused = named(simulation.diagnosis())
            exact += accused == bad
            missed += len(bad.keys() - accused.keys())
            false += len(accused.keys() - bad.keys())
            rounds, trials = max(rounds, len(simulation.rounds)), trials + len(simulation.trials)
        seconds = (time.process_time() - start) / runs
        row = f"{count:>7,}{f'{exact}/{runs}':>10}{missed:>8}{false:>7}{rounds:>8}{trials / runs / count:>13.2f}"
        print(f"  {row}{seconds:>11.2f}", flush=True)


if __name__ == "__main__":
    run()
