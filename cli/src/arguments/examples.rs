//! The examples at the end of `--help`.

pub const ALL: &str = "Examples:
  kronmark decode models/gc.km data/lambda_phage.fa --plot lambda.svg
  kronmark solve models/sharing.km --set N=12
  kronmark graph models/soda.km -o soda.svg

Each command's --help has more. Exit status: 0, 1 for a refused model or data, 2 for misuse.";

pub const CHECK: &str = "Examples:
  kronmark check models/ruin.km
  kronmark check models/sharing.km --set N=20 --json";

pub const SCORE: &str = "Examples:
  kronmark score models/gc.km data/lambda_phage.fa
  kronmark score models/regimes.km prices.csv.gz --column change --group ticker --csv
  echo Cola Tea Fanta | kronmark score models/soda.km -";

pub const DECODE: &str = "Examples:
  kronmark decode models/gc.km data/lambda_phage.fa --bed
  kronmark decode models/gc.km data/lambda_phage.fa --plot lambda.svg
  kronmark decode models/regimes.km prices.csv --column change --posteriors --csv";

pub const SAMPLE: &str = "Examples:
  kronmark sample models/soda.km --steps 8 --count 3
  kronmark sample models/gc.km --steps 1000 --seed 7 --states truth.txt";

pub const TRAIN: &str = "Examples:
  kronmark train models/gc.km data/lambda_phage.fa -o fitted.km --plot history.svg
  kronmark train models/soda.km drinks.txt -o fitted.json --method variational --restarts 5";

pub const SOLVE: &str = "Examples:
  kronmark solve models/sharing.km --set N=12
  kronmark solve models/line.km --at 60 --plot filling.svg
  kronmark solve models/sharing.km --set demand=0.5..4:0.5 --plot sweep.svg
  kronmark solve models/sharing.km --until full
  mpirun -np 4 kronmark solve models/sharing.km --set N=26 --set P=13 --mpi --checkpoint sharing.ckpt";

pub const SIMULATE: &str = "Example:
  kronmark simulate models/line.km --time 10000 --runs 64";

pub const GRAPH: &str = "Examples:
  kronmark graph models/soda.km -o soda.svg
  kronmark graph models/sharing.km --automaton 'Client[0]' --dot";

pub const CONVERT: &str = "Example:
  kronmark convert models/soda.km -o soda.json";

pub const EXPAND: &str = "Example:
  kronmark expand models/soda.km";

pub const COMPLETIONS: &str = "Examples:
  source <(kronmark completions bash)
  kronmark completions fish > ~/.config/fish/completions/kronmark.fish";
