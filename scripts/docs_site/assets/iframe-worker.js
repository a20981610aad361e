// A page opened from a file may not start a Worker, which the search needs, so there the worker's
// script runs in a hidden frame. Unless this file has this name, Zensical loads one from a network.
if (location.protocol === "file:") {
  window.Worker = class {
    constructor(address) {
      this.frame = document.createElement("iframe");
      this.frame.style.display = "none";
      document.body.append(this.frame);
      const scope = this.frame.contentWindow;
      scope.postMessage = (data) => this.onmessage?.({ data: structuredClone(data) });
      this.started = new Promise((resolve) => {
        const script = scope.document.createElement("script");
        script.src = new URL(address, location.href);
        script.onload = () => resolve(scope);
        script.onerror = (event) => this.onerror?.(event);
        scope.document.head.append(script);
      });
    }

    postMessage(message) {
      const data = structuredClone(message);
      this.started.then((scope) => scope.onmessage({ data }));
    }

    terminate() {
      this.frame.remove();
    }
  };
}
