"""Deno: the npm and JSR packages of its configs and import maps, with JavaScript's analyser."""
