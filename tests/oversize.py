"""Input just past each limit, with the words that say what to change."""

from pathlib import Path

RUN = "run round-robin "
NFG = 'NFG 1 R "" {{ {} }} {{ {} }}'
STUDY = "agents = ['grim', 'random']\ngames = 'chicken'\n[sweep]\n"
FILES = {
    "seats.nfg": NFG.format('"p" ' * 17, "1 " * 17),
    "actions.nfg": NFG.format('"p" "q"', "257 2"),
    "joint.nfg": NFG.format('"p" "q" "r"', "256 256 2"),
    "large.toml": "#" * 4_000_001,
    "states.toml": "".join(f"states.s{n}.play = 1\n" for n in range(4097)),
    "points.toml": STUDY + f"seed = {[*range(200)]}\nsteps = {[*range(1, 200)]}",
    "matches.toml": STUDY + f"seed = {[*range(900)]}\nseeds = [1e6]",
}
PAST_A_LIMIT = [
    (RUN + "--game seats.nfg", "2 to 16 seats"),
    (RUN + "--game actions.nfg", "1 to 256 actions"),
    (RUN + "--game joint.nfg", "fewer actions or seats"),
    (RUN + "--game pricing:firms=16,prices=256", "fewer actions or seats"),
    (RUN + "--game public-goods:seats=17", "from 2 to 16"),
    (RUN + "--game large.toml", "limit of 4 MB"),
    (RUN + "--agent states.toml", "1 to 4,096 states"),
    (RUN + "--game public-goods:seats=16", "use fewer agents"),
    (RUN + "--seeds 1e6", "use fewer agents"),
    (RUN + "--steps 5e9", "4,000,000,000"),
    (RUN + "--gamma 0.99999", "at most 0.9999"),
    (RUN + "--agent aiqi:depth=257", "from 0 to 256"),
    (RUN + "--agent aiqi:depth=256,horizon=1e5", "lower period"),
    (RUN + "--agent aiqi:epsilon=1e-9", "raise it"),
    (RUN + "--agent aiqi:megabytes=1e9", "at most 64000"),
    (RUN + "--agent mc-aixi:simulations=1e6 --game pricing:prices=30", "use fewer"),
    (RUN + "--agent q-learning:memory=12 --game pricing", "lower it"),
    (RUN + "--agent aixi:size=9", "lower it"),
    (RUN + "--agent aixi-mdp:horizon=26", "histories"),
    ("run points.toml", "use fewer values"),
    ("run matches.toml", "use fewer agents"),
]


def write_files():
    for name, text in FILES.items():
        Path(name).write_text(text)
