"""The annotation server: its pages, its database and what it pays.

Start with sessions.py, which draws a worker's way from consent to the completion code. admission.py
decides who may begin, and worker_pages.py and app.py connect both to HTTP.
"""
