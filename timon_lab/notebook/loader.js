// Saved with every widget, so it only finds the real renderer.
export default {
  async render({ model, el }) {
    try {
      let renderer = globalThis.timonLabWidget;
      if (!renderer) {
        const { baseUrl } = JSON.parse(document.getElementById('jupyter-config-data').textContent);
        const path = `${baseUrl}static/timon_lab/widget.js?v=${model.get('asset_version')}`;
        renderer = (await import(new URL(path, location.href).href)).default;
      }
      return renderer.render({ model, el });
    } catch {
      el.textContent = `The chat with ${model.get('agent')} needs a Jupyter server with Timon Lab.`;
    }
  }
};
