"""The `silhouette` preset: bodies from silhouettes and edges, after Yao, Gall and Van Gool."""
