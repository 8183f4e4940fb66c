"""Layer 1: the study, the scheme, trees and tables."""
