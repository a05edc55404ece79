#!/bin/bash
#SBATCH --nodes=4 --ntasks-per-node=1 --cpus-per-task=64 --mem-per-cpu=1G --time=2:00:00
source "$HOME/agndb/.venv/bin/activate"
address="tcp://$(hostname):8786"

dask scheduler --port 8786 --no-dashboard &
srun dask worker "$address" --nworkers 1 --nthreads "$SLURM_CPUS_PER_TASK" --death-timeout 300 &
sleep 10
agndb --db survey.duckdb fit sed --scheduler "$address" --draws 100
