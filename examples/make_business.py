"""Writes staff.csv and stores.csv, which are simulated. The true effects are below."""

import numpy as np
import pandas as pd
from scipy.special import expit

ANSWERS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
rng = np.random.default_rng(2)

n = 600
female = rng.random(n) < 0.5
role = np.digitize(rng.normal(size=n) - 0.4 * female, [0, 1])
tenure, overtime = rng.gamma(2, 3, n).round(1), rng.random(n) < 0.3
manager, growth = rng.normal(size=(2, n))
engagement = 6 + manager + 0.4 * growth + rng.normal(size=n)
staff = pd.DataFrame(
    {
        "gender": np.where(female, "female", "male"),
        "role": np.array(["analyst", "lead", "director"])[role],
        "tenure": tenure,
        "overtime": np.where(overtime, "yes", "no"),
        "pay": (50_000 * np.exp(0.3 * role + 0.015 * tenure - 0.05 * female + rng.normal(0, 0.1, n))).round(
            -2
        ),
    }
)
items = {
    "manager_listens": manager,
    "manager_is_fair": manager,
    "i_am_learning": growth,
    "i_can_advance": growth,
}
for name, feeling in items.items():
    answers = ANSWERS[np.digitize(feeling + rng.normal(0, 0.5, n), [-1.4, -0.5, 0.4, 1.3])]
    staff[name] = np.where(rng.random(n) < 0.06, "", answers)
staff["engagement"] = engagement.clip(0, 10).round()
staff["left"] = np.where(rng.random(n) < expit(-1 + 1.2 * overtime - 0.15 * tenure), "yes", "no")
staff.to_csv("staff.csv", index=False, lineterminator="\n")

store, year = np.divmod(np.arange(400), 10)
size = rng.normal(size=40)[store]
adverts = (20 + 4 * size + rng.normal(0, 3, 400)).round(1)
sales = (300 + 2 * adverts + 50 * size + 3 * year + rng.normal(0, 12, 400)).round()
stores = pd.DataFrame({"store": 101 + store, "year": 2015 + year, "adverts": adverts, "sales": sales})
stores.to_csv("stores.csv", index=False, lineterminator="\n")
