// Saved with every widget, so it only finds the real renderer: in the page, on its server, or in the kernel.
// widget.py leaves out these comments and the indentation.
export default {
  async render(view) {
    const { model, el } = view;
    const page = globalThis;
    const version = model.get('asset_version');
    let found = page.timonLabWidget;
    try {
      if (!found) {
        const { baseUrl } = JSON.parse(document.getElementById('jupyter-config-data').text);
        found = (await import(new URL(`${baseUrl}static/timon_lab/widget.js?v=${version}`, location))).default;
      }
    } catch {
      const key = 'timon' + version;
      el.textContent = 'Waiting for the kernel. If it has stopped, run this cell again.';
      // Not awaited, so that the note is seen while the kernel is busy or gone.
      (page[key] ?? new Promise(resolve => {
        model.on('msg:custom', ({ script, style }) => script && resolve(
          page[key] ??= import(URL.createObjectURL(new page.Blob([script], { type: 'text/javascript' })))
            .then(module => module.throughKernel(style))
        ));
        model.send({ kind: 'files' });
      })).then(show => show(view), error => el.textContent = error);
    }
    return found?.render(view);
  }
};
