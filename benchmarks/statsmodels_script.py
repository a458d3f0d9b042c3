"""What an analyst would write instead: python statsmodels_script.py DATA.csv FORMULA OUT.html"""

import base64
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from matplotlib.figure import Figure

data, formula, output = sys.argv[1:]
fit = smf.ols(formula, pd.read_csv(data)).fit(cov_type="HC3")
influence = fit.get_influence()
standardized = influence.resid_studentized_internal
figure = Figure((10, 8))
axes = figure.subplots(2, 2).ravel()
axes[0].plot(fit.fittedvalues, fit.resid, ".")
sm.qqplot(standardized, line="45", ax=axes[1])
axes[2].plot(fit.fittedvalues, np.sqrt(np.abs(standardized)), ".")
axes[3].plot(influence.hat_matrix_diag, standardized, ".")
figure.savefig(picture := io.BytesIO(), format="png")
image = f'<img src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">'
Path(output).write_text(fit.summary().as_html() + sm.stats.anova_lm(fit, typ=2).to_html() + image)
