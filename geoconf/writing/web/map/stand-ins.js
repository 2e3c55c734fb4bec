/** What Folium's popups and icons need of libraries that are not linked, or that could not be loaded. */

// Folium asks jQuery only to make a popup's elements, and to wait for the document.
window.$ ??= (subject) => {
  if (subject === document) return { ready: (call) => document.addEventListener("DOMContentLoaded", call) };
  const template = document.createElement("template");
  template.innerHTML = subject;
  return [...template.content.children];
};

L.AwesomeMarkers ??= { icon: () => new L.Icon.Default() };
