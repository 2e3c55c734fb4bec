/** The findings, each of which takes the reader to its box or its locale. */

export function wireFindings(app) {
  const findings = document.querySelectorAll("#findings button");
  for (const finding of findings) {
    const { locale, box } = finding.dataset;
    finding.onclick = () => app.goToLocale(locale, box?.split(",").map(Number));
  }
  app.onChange(() => {
    const { locale } = app.state;
    for (const finding of findings) {
      finding.parentElement.hidden = locale !== "" && finding.dataset.locale !== locale;
    }
  });
}
